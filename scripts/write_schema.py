"""Write the published JSON Schema of a receipt. A test fails when it is out of date."""

import json
from pathlib import Path

from voirdire import Receipt

PATH = Path(__file__).resolve().parent.parent / "docs" / "receipt.schema.json"


def schema_text() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | Receipt.model_json_schema(), indent=2, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    PATH.write_text(schema_text(), encoding="utf-8")
