module.exports = class {
  id() {
    return "scripted-grader";
  }

  async callApi(prompt) {
    const word = prompt.match(/says ([A-Z]+)/)[1];
    if (word === "CRASH") throw new Error("the grader crashed");
    if (word === "OUTAGE") return { error: "503 Service Unavailable" };
    if (word === "MUMBLE") return { output: "Hard to say." };
    const pass = word === "PASS";
    return { output: JSON.stringify({ pass, score: pass ? 0.9 : 0.2, reason: "scripted" }) };
  }
};
