"""Train a one-block transformer, and write its logits for the byte after each test context."""

import json
import os
from pathlib import Path

import numpy as np
import torch
from torch import nn

BYTES_SEEN, SYMBOLS = 80_000, 128
chosen, data = json.loads(Path("parameters.json").read_text()), np.load("text.npz")
torch.manual_seed(int(os.environ["SEED"]))
text, contexts = (torch.from_numpy(data[name]).long() for name in ("train", "contexts"))
length, width = contexts.shape[1], chosen["width"]


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.symbols = nn.Parameter(chosen["spread"] * torch.randn(SYMBOLS, width))
        self.places = nn.Parameter(chosen["spread"] * torch.randn(length, width))
        self.block = nn.TransformerEncoderLayer(
            width, 2, 2 * width, chosen["dropout"], batch_first=True, norm_first=True
        )
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, SYMBOLS))

    def forward(self, symbols: torch.Tensor) -> torch.Tensor:
        future = nn.Transformer.generate_square_subsequent_mask(length)
        return self.head(self.block(self.symbols[symbols] + self.places, future, is_causal=True))


model, steps = Model(), BYTES_SEEN // (chosen["batch"] * length)
optimiser = torch.optim.AdamW(
    model.parameters(), betas=(chosen["momentum"], 0.99), weight_decay=chosen["decay"]
)
for step in range(steps):
    share = np.interp((step + 1) / steps, [0, chosen["warm_up"], 1], [0, 1, chosen["last_rate"]])
    optimiser.param_groups[0]["lr"] = chosen["rate"] * share
    rows = text[torch.randint(len(text) - length, (chosen["batch"], 1)) + torch.arange(length + 1)]
    optimiser.zero_grad()
    nn.functional.cross_entropy(model(rows[:, :-1]).transpose(1, 2), rows[:, 1:]).backward()
    optimiser.step()

with torch.no_grad():
    np.save(Path(os.environ["OUTPUT"], "logits.npy"), model.eval()(contexts)[:, -1].numpy())
