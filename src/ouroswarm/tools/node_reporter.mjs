// A reporter for `node --test`. Node's own JUnit has no file names, no reason why a file did not
// load, and no failure of a test that has subtests.
import path from "node:path";
import report from "./swarm_report.cjs";

export default async function* (events) {
  const cases = [];
  const errors = new Map(); // what each file printed to stderr
  const loaded = new Map();
  const titles = [];
  for await (const { type, data } of events) {
    const place = data.file && path.resolve(data.file.replace(/^file:\/\//, ""));
    if (type === "test:stderr") errors.set(place, (errors.get(place) ?? "") + data.message);
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;

    const file = place ? report.fileName(place) : "";
    const error = data.details.error;
    const isOwn = error && error.failureType !== "subtestsFailed";
    const outcome = data.skip || data.todo ? "skipped" : isOwn ? "failure" : "";
    const isFile = !data.nesting && path.resolve(data.name) === place;
    const text = isFile ? errors.get(place) : error?.cause?.stack ?? error?.message;
    const name = isFile ? "(import)" : [...titles.slice(0, data.nesting), data.name].join(" > ");
    const result = { file, name, outcome, text, seconds: data.details.duration_ms / 1000 };
    if (isFile) loaded.set(file, result);
    else if (!loaded.has(file)) loaded.set(file, { file, name: "(import)" });
    if (!isFile) cases.push(result);
    if (outcome === "failure") yield `FAIL ${file}: ${name}\n${text}\n`;
  }
  report.write([...loaded.values(), ...cases]);
}
