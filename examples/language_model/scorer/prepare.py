"""Cut the text. No test context holds another's answer, and the answers stay in this folder."""

from pydoc_data.topics import topics

import numpy as np

CONTEXT, TESTS = 12, 6000
# Many topics repeat each other's paragraphs, which would put test text in the training text.
paragraphs = dict.fromkeys(
    " ".join(each.split()) for each in "\n\n".join(topics.values()).split("\n\n")
)
shuffled = np.random.default_rng(0).permutation(np.array(list(paragraphs), object))
text = np.frombuffer("\n".join(shuffled).encode("ascii", "ignore"), np.uint8)
held = np.random.default_rng(0).permutation(text[: TESTS * (CONTEXT + 1)].reshape(TESTS, -1))
np.savez("text.npz", train=text[held.size :], contexts=held[:, :-1])
np.save("scorer/answers.npy", held[:, -1])
