"""Write the published JSON Schema of a receipt. A test fails when it is out of date.

python scripts/write_schema.py [FILE]
"""

import json
import sys
from pathlib import Path

import voirdire
from voirdire.files.config import Strict

PATH = Path(__file__).resolve().parent.parent / "docs" / "receipt.schema.json"


def main(path: Path) -> None:
    # Reading docstrings would slow every command's start. It is set before the records load.
    Strict.model_config["use_attribute_docstrings"] = True
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    schema = dialect | voirdire.Receipt.model_json_schema()
    path.write_text(json.dumps(schema, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else PATH)
