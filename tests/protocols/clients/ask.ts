// Matches through a client that is typed by the generated schema, with the right key and with a wrong one.
import createClient from "openapi-fetch";
import type { components, paths } from "./schema.js";

declare const process: { argv: string[] };
const [baseUrl, key] = process.argv.slice(2);

// This compiles only while the fields that have defaults are optional.
const body: components["schemas"]["MatchRequest"] = { query: "i lost my card" };

const ask = (key: string) =>
  createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } }).POST("/match", { body });

console.log((await ask(key)).data?.match?.id, (await ask("wrong")).error?.code);
