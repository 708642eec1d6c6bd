//! A snippet of Markdown as the words that a reader sees.

use std::ops::Range;

use comrak::nodes::NodeValue;
use comrak::{Arena, parse_document};

/// They carry the highlights through the parser, to which they are letters.
const OPEN: char = '\u{e000}';
const CLOSE: char = '\u{e001}';

/// Cut at the highlights, which are ranges of `snippet`: every second piece is one.
pub fn plain_pieces(snippet: &str, highlights: &[Range<usize>]) -> Vec<String> {
    let clean = |text: &str| text.replace([OPEN, CLOSE], "");
    let (mut marked, mut copied) = (String::new(), 0);
    for span in highlights {
        marked +=
            &format!("{}{OPEN}{}{CLOSE}", clean(&snippet[copied..span.start]), clean(&snippet[span.clone()]));
        copied = span.end;
    }
    marked += &clean(&snippet[copied..]);
    words(&marked).split([OPEN, CLOSE]).map(str::to_owned).collect()
}

/// A snippet is several lines made one, so the marks of their blocks stand among its words.
fn words(markdown: &str) -> String {
    let is_block_mark = |word: &&str| {
        word.chars().all(|c| "#>|".contains(c))
            || word.starts_with("```")
            || (word.len() > 2 && word.chars().all(|c| "-:|".contains(c)))
            || (["[!", "[^"].iter().any(|opening| word.starts_with(opening)) && word.contains(']'))
            || (word.starts_with('^') && word.len() > 1)
    };
    let markdown =
        ["- [ ] ", "- [x] "].iter().fold(markdown.to_owned(), |text, mark| text.replace(mark, "· "));
    let line = markdown.replace("[^", " [^");
    let line = Vec::from_iter(line.split_whitespace().filter(|word| !is_block_mark(word))).join(" ");
    let (arena, mut text) = (Arena::new(), String::new());
    let is_embed =
        |node: comrak::Node<'_>| matches!(&node.data().value, NodeValue::WikiLink(link) if link.embed);
    for node in parse_document(&arena, &line, &super::options())
        .descendants()
        .filter(|node| !node.ancestors().any(is_embed))
    {
        match &node.data().value {
            // What is left of a pair of marks that the snippet cut in two.
            NodeValue::Text(words) => text += &words.replace("**", "").replace("[[", "").replace("]]", ""),
            NodeValue::Code(code) => text += &code.literal,
            NodeValue::Math(math) => text += &math.literal,
            NodeValue::HtmlInline(tag) if !super::sanitise::is_kept(tag) => text += tag,
            NodeValue::HtmlBlock(html) => text += &html.literal,
            _ => {}
        }
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn markup_goes_and_highlights_stay() {
        let snippet = "## Fees > [!tip] The **fee** is `Vec<u8>`, see [[Rates|fee table]] and [this](https://a.example/fee) **cut";
        let highlights: Vec<_> = snippet.match_indices("fee").map(|(at, word)| at..at + word.len()).collect();
        let pieces = ["Fees The ", "fee", " is Vec<u8>, see ", "fee", " table and this cut"];
        assert_eq!(super::plain_pieces(snippet, &highlights), pieces);
        assert_eq!(super::plain_pieces("![[x.png|100]]A claim[^1] ^tbl - [x] met", &[]), ["A claim · met"]);
    }
}
