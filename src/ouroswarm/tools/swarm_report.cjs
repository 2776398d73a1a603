// Writes JUnit XML for the reporters beside it: one file for each process, as a workspace has many.
const fs = require("fs");
const path = require("path");

const escape = (text) => String(text).replace(/[&<>"\n]/g, (mark) => `&#${mark.charCodeAt(0)};`);

// A test file's path from the top of the tree, whichever package's folder the tool runs in.
exports.fileName = (file) => {
  let top = process.cwd();
  while (!fs.existsSync(path.join(top, ".git")) && top !== "/") top = path.dirname(top);
  return path.relative(top, file);
};

// Each case has a file and a name; and unless it passed, an outcome: "failure" or "skipped".
exports.write = (cases) => {
  const lines = cases.map(({ file, name, outcome, message = "", text = "", seconds = 0 }) => {
    const detail = `<${outcome} message="${escape(message)}">${escape(text)}</${outcome}>`;
    const names = `classname="${escape(file)}" name="${escape(name)}" time="${seconds}"`;
    const testcase = `<testcase ${names}>${outcome ? detail : ""}</testcase>`;
    return `<testsuite name="${escape(file)}">${testcase}</testsuite>\n`;
  });
  const folder = process.env.SWARM_JUNIT;
  fs.mkdirSync(folder, { recursive: true });
  const report = path.join(folder, `${process.hrtime.bigint()}.xml`);
  fs.writeFileSync(report, `<testsuites>\n${lines.join("")}</testsuites>\n`);
};
