// A reporter for Jest. Loading a file is a test too, so that one which cannot load has a target.
const { fileName, write } = require("./swarm_report.cjs");

const OUTCOMES = { passed: "", failed: "failure" };

module.exports = class {
  onRunComplete(_, { testResults }) {
    const cases = [];
    for (const result of testResults) {
      const file = fileName(result.testFilePath);
      const outcome = result.testExecError ? "failure" : "";
      cases.push({ file, name: "(import)", outcome, text: outcome && result.failureMessage });
      for (const test of result.testResults) {
        cases.push({
          file,
          name: [...test.ancestorTitles, test.title].join(" > "),
          outcome: OUTCOMES[test.status] ?? "skipped",
          text: test.failureMessages.join("\n"),
          seconds: (test.duration ?? 0) / 1000,
        });
      }
    }
    write(cases);
  }
};
