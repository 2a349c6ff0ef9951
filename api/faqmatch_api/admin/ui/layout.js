// Parts that only show things.

import { html } from "./view.js";

export const Badge = ({ tone = "plain", children }) => html`<span class="badge ${tone}">${children}</span>`;
export const Row = ({ children }) => html`<div class="row">${children}</div>`;
export const Hint = ({ children }) => html`<p class="hint">${children}</p>`;
export const Empty = ({ title, children }) => html`<div class="empty"><h2>${title}</h2>${children}</div>`;
export const Card = ({ title, children }) =>
  html`<section class="card">${title && html`<h2>${title}</h2>`}${children}</section>`;

/** A user's text, which runs in the direction of its own script. */
export const Text = ({ children }) => html`<bdi>${children}</bdi>`;

export const Heading = ({ title, subtitle, children }) => html`
  <header class="heading">
    <div>
      <h1 tabindex="-1">${title}</h1>
      <p>${subtitle}</p>
    </div>
    <${Row}>${children}<//>
  </header>
`;

export const Notice = ({ tone, title, children }) => html`
  <div class="notice ${tone}" role=${tone === "bad" ? "alert" : "status"}><strong>${title}</strong> ${children}</div>
`;

export const Failure = ({ error, children }) =>
  html`<${Notice} tone="bad" title=${error.message}>${error.remedy}${children}<//>`;

/** `items` are pairs of a name and a value. */
export const Tiles = ({ items }) => html`
  <dl class="tiles">${items.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>
`;

export const Table = ({ headers, rows }) => html`
  <table>
    <thead>
      <tr>${headers.map((header) => html`<th scope="col">${header}</th>`)}</tr>
    </thead>
    <tbody>
      ${rows.map((cells) => html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`)}
    </tbody>
  </table>
`;
