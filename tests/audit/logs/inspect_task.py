"""The Inspect task behind inspect.eval and inspect.json. Its grader is scripted."""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes, model_graded_qa
from inspect_ai.solver import generate

# id: the known answer, and the grader's reply. q5's names no grade, and q6's grader raises.
SCRIPT = {
    "q1": ("C", "GRADE: C"),
    "q2": ("I", "GRADE: I"),
    "q3": ("I", "GRADE: C"),
    "q4": ("C", "GRADE: C"),
    "q5": ("I", "Hard to say."),
    "q6": ("C", None),
}


def grade(messages, tools, tool_choice, config):
    [reply] = [reply for name, (_, reply) in SCRIPT.items() if f"ask {name}" in messages[-1].text]
    if reply is None:
        raise RuntimeError("the grader is down")
    output = ModelOutput.from_content("mockllm/grader", reply)
    output.usage = ModelUsage()
    return output


def answer(messages, tools, tool_choice, config):
    output = ModelOutput.from_content("mockllm/model", "An answer.")
    output.usage = ModelUsage()
    return output


@task
def answers():
    return Task(
        dataset=[
            Sample(id=name, input=f"ask {name}", target="answer", metadata={"known": known})
            for name, (known, _) in SCRIPT.items()
        ],
        model=get_model("mockllm/model", custom_outputs=answer),
        solver=generate(),
        scorer=[
            model_graded_qa(model=get_model("mockllm/grader", custom_outputs=grade)),
            includes(),
        ],
        fail_on_error=False,
    )
