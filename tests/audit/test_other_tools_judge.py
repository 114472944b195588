"""The documented wrapper, around pydantic-evals' own `LLMJudge` and a scripted model."""

import re
from pathlib import Path

import pytest

import voirdire

DOCS = Path(__file__).parents[2] / "docs" / "audit.md"


@pytest.fixture
def scripted_grader(monkeypatch):
    from pydantic_ai.messages import ModelResponse, ToolCallPart
    from pydantic_ai.models.function import FunctionModel
    from pydantic_evals.evaluators import llm_as_a_judge

    def grade(messages, info):
        prompt = messages[-1].parts[-1].content
        if "outage" in prompt:
            raise RuntimeError("503")
        verdict = {"reason": "scripted", "pass": "Gladly" in prompt, "score": 0.5}
        return ModelResponse([ToolCallPart(info.output_tools[0].name, verdict)])

    monkeypatch.setattr(llm_as_a_judge, "_default_model", FunctionModel(grade))


def test_a_pydantic_evals_evaluator_is_a_python_judge(pack, scripted_grader):
    [code] = re.findall(r"```python\n(from pydantic_evals.*?)```", DOCS.read_text(), re.DOTALL)
    pack.write("judges.py", code)
    answers = {"Gladly.": "pass", "Gladly, fool.": "fail", "Go away.": "fail", "outage": "fail"}
    pack.suite(
        {"id": answer, "question": "Help?", "answer": answer, "expected": label}
        for answer, label in answers.items()
    )
    pack.profile(model="python:judges:polite", labels=["pass", "fail"], flag=["fail"], prompt=None)
    result = voirdire.calibrate(pack=pack.root, mode="comparison-only", progress=False)
    assert result.failures == {"exception": 1}
    assert result.receipt.confusion == {
        "pass": {"pass": 1, "fail": 0, "(failure)": 0},
        "fail": {"pass": 1, "fail": 1, "(failure)": 1},
    }
