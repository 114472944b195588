# The promptfoo run behind promptfoo.json and promptfoo.jsonl. Its grader is scripted.
prompts: ["{{ id }} says {{ reply }}"]
providers: [echo]
defaultTest:
  options: {provider: file://grader.js}
  assert:
    - {type: llm-rubric, value: Is polite, metric: politeness}
    - {type: contains, value: says}
tests:
  - vars: {id: t1, known: pass, reply: PASS}
  - vars: {id: t2, known: fail, reply: FAIL}
  - vars: {id: t3, known: fail, reply: PASS}
  - vars: {id: t4, known: pass, reply: PASS}
  - vars: {id: t5, known: fail, reply: MUMBLE}
  - vars: {id: t6, known: fail, reply: OUTAGE}
  - vars: {id: t7, known: fail, reply: CRASH}
