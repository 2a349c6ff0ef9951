// An answer as customers see it. The parser's tokens become elements one by one, so no text is ever read as HTML.

import MarkdownIt from "../vendor/markdown-it.js";
import { h, html, useMemo } from "./view.js";

const EXCERPT_CHARACTERS = 600;

const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
parser.validateLink = (url) => /^(https?:|mailto:|tel:)/i.test(url);

const link = (href, children) => html`<a href=${href} target="_blank" rel="noopener noreferrer">${children}</a>`;

export function Markdown({ text }) {
  const content = useMemo(() => elements(parser.parse(text, {})), [text]);
  return html`<div class="markdown" dir="auto">${content}</div>`;
}

/** The first lines of an answer. */
export const Clipped = ({ text }) => html`<div class="clipped"><${Markdown} text=${text.slice(0, EXCERPT_CHARACTERS)} /></div>`;

/** The start of an answer as one line of plain text. */
export function Excerpt({ text }) {
  const words = (token) => token.children?.map(words).join("") ?? (token.content || (token.type.endsWith("break") ? " " : ""));
  const plain = parser.parse(text.slice(0, EXCERPT_CHARACTERS), {}).map(words).filter(Boolean).join(" ");
  return html`<small class="excerpt one" dir="auto">${plain}</small>`;
}

/** The tokens are a flat list, in which one opens an element and a later one closes it. */
function elements(tokens) {
  const open = [{ children: [] }];
  for (const token of tokens) {
    if (token.nesting > 0) {
      open.push({ token, children: [] });
    } else {
      const element = token.nesting < 0 ? container(open.pop()) : leaf(token);
      open.at(-1).children.push(element);
    }
  }
  return open[0].children;
}

function container({ token, children }) {
  if (token.hidden) return children;
  if (token.type === "link_open") return link(token.attrGet("href"), children);
  // An answer's headings must not join the outline of the page.
  if (token.type === "heading_open") return html`<p><strong>${children}</strong></p>`;
  if (token.type === "ordered_list_open") return html`<ol start=${token.attrGet("start") ?? 1}>${children}</ol>`;
  return h(token.tag, null, children);
}

function leaf(token) {
  switch (token.type) {
    case "inline":
      return elements(token.children);
    case "softbreak":
    case "hardbreak":
    case "hr":
      return h(token.tag);
    case "code_inline":
      return html`<code>${token.content}</code>`;
    case "code_block":
    case "fence":
      return html`<pre>${token.content}</pre>`;
    case "image":
      // The page loads nothing from other hosts, so a picture is shown as a link to it.
      return link(token.attrGet("src"), `Picture: ${token.content || token.attrGet("src")}`);
    default:
      return token.content;
  }
}
