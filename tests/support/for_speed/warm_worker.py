"""Imported by the server of `forks`: what every worker would otherwise do as it starts."""

import gc

import jsonschema  # noqa: F401
import openai  # noqa: F401

import perdure.client
import perdure.worker  # noqa: F401
from perdure.domain.base import build_models

build_models()
# Else a collection in a copy would touch, and so copy, every page.
gc.freeze()
