"""One call to a language model, through LiteLLM. No other module talks to a model."""

import logging
import os
import re
from contextlib import suppress
from typing import Any

import litellm
from openai import OpenAIError
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_random_exponential

from phytoflow.store.errors import InputError, ServiceError
from phytoflow.store.problems import Record
from phytoflow.store.secrets import without_secrets
from phytoflow.store.settings import Settings
from phytoflow.store.studies import Usage

Message = dict[str, str]
TRIES = 6
USUAL_CONTEXT = 32_000
MAX_REPLY_TOKENS = 8000
RESUME = "Then run the same command: the study goes on where it stopped"

litellm.suppress_debug_info = True
logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)


class PromptTooLongError(Exception):
    pass


class Completion(Record):
    text: str
    cut_off: bool
    prompt_tokens: int = 0
    usage: Usage


def _is_passing(error: BaseException) -> bool:
    status = getattr(error, "status_code", 0)
    return status in (408, 429) or status >= 500


class Endpoint:
    def __init__(self, model: str, settings: Settings) -> None:
        self.model, self._settings = model, settings
        try:
            litellm.get_llm_provider(model, api_base=settings.llm_api_base)
        except litellm.exceptions.BadRequestError as error:
            fix = "Write it as provider/model; for a local server that is openai/NAME"
            raise InputError("--llm", f"LiteLLM knows no provider for '{model}'", fix) from error
        known: dict[str, Any] = {}
        with suppress(Exception):  # LiteLLM raises a bare Exception for a model not in its list.
            known = dict(litellm.get_model_info(model))
        self.is_priced = bool(known.get("input_cost_per_token"))
        self.context_tokens: int = (
            settings.llm_context_tokens or known.get("max_input_tokens") or USUAL_CONTEXT
        )
        self._reply_tokens = min(
            MAX_REPLY_TOKENS,
            known.get("max_output_tokens") or MAX_REPLY_TOKENS,
            self.context_tokens // 4,
        )
        self._takes_schema = True

    @property
    def prompt_tokens(self) -> int:
        return self.context_tokens - self._reply_tokens

    @retry(
        retry=retry_if_exception(_is_passing),
        wait=wait_random_exponential(min=0.5, max=30),
        stop=stop_after_attempt(TRIES),
        reraise=True,
    )
    def _send(self, messages: list[Message], schema: dict[str, Any]) -> Any:
        settings = self._settings
        key = settings.llm_api_key.get_secret_value() if settings.llm_api_key else None
        # A local server needs no key, but the OpenAI client will not go without one.
        keyless = (
            settings.llm_api_base
            and self.model.startswith("openai/")
            and "OPENAI_API_KEY" not in os.environ
        )
        shape = {"type": "json_schema", "json_schema": {"name": schema["title"], "schema": schema}}
        return litellm.completion(
            self.model,
            messages,
            api_base=settings.llm_api_base,
            api_key=key or ("none" if keyless else None),
            response_format=shape if self._takes_schema else None,
            max_tokens=self._reply_tokens,
            timeout=settings.llm_timeout_seconds,
            max_retries=0,
            drop_params=True,
        )

    def complete(self, messages: list[Message], schema: dict[str, Any]) -> Completion:
        try:
            response = self._send(messages, schema)
        except litellm.exceptions.ContextWindowExceededError:
            raise PromptTooLongError from None
        except OpenAIError as error:
            status = getattr(error, "status_code", None)
            if (
                status in (400, 422)
                and self._takes_schema
                and re.search(r"response_format|schema", str(error))
            ):
                # The schema is in the prompt too, and replies are validated either way.
                self._takes_schema = False
                return self.complete(messages, schema)
            refused = status in (401, 403) or "api key" in str(error).lower().replace("_", " ")
            fix = (
                "Set the provider's key variable or PHYTOFLOW_LLM_API_KEY"
                if refused
                else "Check the model's name and its server"
            )
            cause = " ".join(without_secrets(str(error), self._settings).split())[:400].rstrip(".")
            # The original may hold the key, and would be logged with the traceback.
            raise ServiceError(self.model, cause, f"{fix}. {RESUME}") from None
        choice, tokens = response.choices[0], response.usage.total_tokens
        cost = litellm.completion_cost(response, self.model) if self.is_priced else None
        text = without_secrets(choice.message.content or "", self._settings)
        return Completion(
            text=text.encode(errors="replace").decode(),
            prompt_tokens=response.usage.prompt_tokens,
            cut_off=choice.finish_reason == "length",
            usage=Usage(calls=1, tokens=tokens, cost=cost),
        )
