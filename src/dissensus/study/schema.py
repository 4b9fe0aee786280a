"""The JSON schema of a config, from its types. `make schema` writes it to workflow/schemas."""

import json
import re
from typing import Any

from dissensus.core import locations
from dissensus.core.checking import read_yaml
from dissensus.study.settings import Study
from dissensus.training.settings import MODELS


def config_schema() -> dict[str, Any]:
    """The schema of a config as it is written, with its short names, defaults and sweeps."""
    schema = Study.model_json_schema()
    types, keys = schema["$defs"], schema["properties"]
    del schema["required"]
    for name in ("DatasetEntry", "Encoder", "Model"):  # a built-in name brings the other keys
        types[name] |= {"type": ["object", "string"], "required": ["name"]}
    for owner in (keys, types["DatasetEntry"]["properties"]):
        del owner["outside_models"]
        entry = {"anyOf": [{"$ref": "#/$defs/Model"}, {"$ref": "#/$defs/OutsideModel"}]}
        owner["models"] = {"type": ["array", "null"], "items": entry, "minItems": 1}
    model = types["Model"]["properties"]
    for key in model.keys() - {"name", "conditions"}:
        model[key] = {"anyOf": [model[key], {"type": "array", "items": model[key], "minItems": 1}]}
    model["like"] = {"enum": list(MODELS)}
    types["DatasetEntry"]["properties"]["scale"]["anyOf"].append({"type": "string"})

    comments = dict(
        re.findall(r"^(\w+):.*?  # (.*)", locations.DEFAULTS.read_text("utf-8"), re.MULTILINE)
    )
    for key, default in read_yaml(locations.DEFAULTS).items():
        keys[key] |= {"default": default, "description": comments.get(key, key)}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema


if __name__ == "__main__":
    print(json.dumps(config_schema(), indent=1))
