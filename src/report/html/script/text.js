// Between an element's nodes and the exact text that they stand for, hidden signs and control characters included.

/** @typedef {{ node: Text | HTMLElement, start: number, text: string }} Piece */

/** @param {Element} root */
export function piecesOf(root) {
  /** @type {Piece[]} */
  const pieces = [];
  const walker = document.createTreeWalker(root);
  let start = 0;
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (!(node instanceof Text || (node instanceof HTMLElement && node.dataset.code))) continue;
    const text = node instanceof Text ? node.data : String.fromCodePoint(Number(`0x${node.dataset.code}`));
    pieces.push({ node, start, text });
    start += text.length;
  }
  return pieces;
}

/** @param {Element} root */
export function textOf(root) {
  return piecesOf(root)
    .map((piece) => piece.text)
    .join("");
}

/**
 * The part of the root's text that a range covers.
 * @param {Element} root
 * @param {Range} range
 */
export function textWithin(root, range) {
  /** @param {Piece} piece */
  const covered = ({ node, text }) => {
    const from = node === range.startContainer ? range.startOffset : 0;
    return text.slice(from, node === range.endContainer ? range.endOffset : undefined);
  };
  return piecesOf(root)
    .filter((piece) => range.intersectsNode(piece.node))
    .map(covered)
    .join("");
}

/**
 * The range that covers a part of the root's text.
 * @param {Element} root
 * @param {number} from
 * @param {number} to
 */
export function rangeOver(root, from, to) {
  const range = new Range();
  for (const { node, start, text } of piecesOf(root)) {
    if (start <= from && from < start + text.length) {
      if (node instanceof Text) range.setStart(node, from - start);
      else range.setStartBefore(node);
    }
    if (start < to && to <= start + text.length) {
      if (node instanceof Text) range.setEnd(node, to - start);
      else range.setEndAfter(node);
    }
  }
  return range;
}
