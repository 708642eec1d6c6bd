//! What Markdown says, without what a formatter may change.
//!
//! Records hold digests of this, so its rules are part of the file format.

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::name::composed;

const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);
/// The languages whose code Prettier formats.
const FORMATTED_LANGUAGES: &str = "js jsx mjs cjs javascript flow ts tsx mts cts typescript json jsonc json5 css \
                                   scss less postcss yaml yml graphql gql html vue hbs handlebars mdx";
/// It adds and removes these there.
const CODE_PUNCTUATION: &str = "'\"`;,()";
/// markdownlint takes these off the end of a heading, which it may just have made of a paragraph.
const HEADING_PUNCTUATION: &str = ".,;:!。，；：！";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ticks {
    Count,
    /// A box is the same whatever is in it, unless it is cancelled.
    Ignore,
}

/// The words, the code and the links of `markdown`, and the blocks that they stand in.
pub fn meaning(markdown: &str, ticks: Ticks) -> String {
    let (mut said, mut items) = (Said::default(), Vec::new());
    let mut language: Option<String> = None;
    for event in Parser::new_ext(markdown, OPTIONS) {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                said.mark('`');
                language = Some(if let CodeBlockKind::Fenced(name) = kind {
                    name.into_string()
                } else {
                    String::new()
                });
            }
            Event::End(TagEnd::CodeBlock) => {
                language = None;
                said.mark('`');
            }
            Event::Text(text) => match &language {
                Some(language) => said.code(language, &text),
                None => said.prose(&text),
            },
            Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
                text.chars().for_each(|c| said.push(c))
            }
            Event::Start(Tag::Item) => {
                said.mark('-');
                items.push(said.text.len());
            }
            Event::Start(Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. })
            | Event::End(TagEnd::Link) => {}
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                said.mark('@');
                said.text += &dest_url;
                said.mark('@');
            }
            Event::End(TagEnd::Heading(_) | TagEnd::Paragraph | TagEnd::Item)
            | Event::Start(Tag::List(_)) => {
                said.text.truncate(said.text.trim_end_matches(|c| HEADING_PUNCTUATION.contains(c)).len());
                said.push(' ');
            }
            Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough) => said.mark('~'),
            Event::Start(Tag::TableCell) => said.mark('|'),
            _ => said.push(' '),
        }
    }
    let text = if ticks == Ticks::Ignore { without_ticks(&said.text, &items) } else { said.text };
    composed(&text).into_owned()
}

#[derive(Default)]
struct Said {
    text: String,
    is_after_space: bool,
}

impl Said {
    /// A piece of structure, which no text can pass for.
    fn mark(&mut self, mark: char) {
        self.text.extend(['\0', mark, '\n']);
    }

    fn push(&mut self, c: char) {
        if c.is_whitespace() {
            self.is_after_space = true;
            return;
        }
        // Chinese and Japanese are wrapped between any two characters.
        let is_unspaced = |c: char| matches!(c, '\u{3000}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}');
        let follows_word = self.text.ends_with(|last| last != '\n' && !is_unspaced(last));
        if std::mem::take(&mut self.is_after_space) && follows_word && !is_unspaced(c) {
            self.text.push(' ');
        }
        self.text.push(c);
    }

    /// A linter makes emphasis of `* this *` and a heading of `#This`, so those marks are no words.
    fn prose(&mut self, text: &str) {
        for c in text.chars() {
            let is_mark =
                matches!(c, '*' | '_') || (c == '#' && (self.is_after_space || self.text.is_empty()));
            self.push(if is_mark { ' ' } else { c });
        }
    }

    fn code(&mut self, language: &str, text: &str) {
        let language = language.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        let is_formatted = FORMATTED_LANGUAGES.split(' ').any(|known| known.eq_ignore_ascii_case(language));
        if matches!(language, "md" | "markdown") {
            return self.text.extend(text.chars().filter(|c| c.is_alphanumeric()));
        }
        for line in text.lines() {
            // markdownlint takes the prompts out of a block that has nothing else.
            let line = line.trim_start().strip_prefix("$ ").unwrap_or(line);
            if !is_formatted {
                line.chars().chain([' ']).for_each(|c| self.push(c));
            } else {
                self.text
                    .extend(line.chars().filter(|c| !c.is_whitespace() && !CODE_PUNCTUATION.contains(*c)));
            }
        }
    }
}

/// `items` are where the list items start.
fn without_ticks(text: &str, items: &[usize]) -> String {
    let (mut unticked, mut copied) = (String::new(), 0);
    for &start in items {
        let mut letters = text[start..].chars();
        if letters.next() != Some('[') {
            continue;
        }
        let rest = match letters.next() {
            Some(']') => letters.as_str(),
            Some(mark) if mark != '-' && !mark.is_ascii_digit() && letters.next() == Some(']') => {
                letters.as_str()
            }
            _ => continue,
        };
        unticked = unticked + &text[copied..start] + "[]";
        copied = text.len() - rest.trim_start_matches(' ').len();
    }
    unticked + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_same(one: &str, other: &str) -> bool {
        meaning(one, Ticks::Ignore) == meaning(other, Ticks::Ignore)
    }

    #[test]
    fn what_a_formatter_changes_means_the_same() {
        for (written, formatted) in [
            ("Keep the *query*.\n\n* one\n\n* __two__", "Keep the _query_.\n\n- one\n- **two**\n"),
            ("1. a\n1. b", "1. a\n2. b"),
            ("## Why:\nIt is slow", "## Why\n\nIt is slow"),
            ("Title\n===\nA long  \nline", "# Title\n\nA long line"),
            ("#Why\nSee https://a.example/b_c.", "# Why\nSee <https://a.example/b_c>."),
            ("a|b\n-|-\n1|2", "| a   | b   |\n| --- | --- |\n| 1   | 2   |"),
            ("2 * 3 and a_b", "2 \\* 3 and a_b"),
            ("```js\nlet a='x'\n```", "```js\nlet a = \"x\";\n```"),
            ("    $ ls\t-l", "```\nls -l\n```"),
            ("配置を保存する。 한글", "配置を\n保存する。\n한글"),
            ("- [ ] One\n- [/] Two\n- []Three", "* [x] One\n* [X] Two\n* [x] Three"),
        ] {
            assert!(
                is_same(written, formatted),
                "{:?}",
                [written, formatted].map(|one| meaning(one, Ticks::Ignore))
            );
        }
    }

    #[test]
    fn a_change_of_words_or_values_does_not() {
        for (one, other) in [
            ("At most 10", "At most 1.0"),
            ("x < 5", "x > 5"),
            ("-5 degrees", "5 degrees"),
            ("Use C#", "Use C"),
            ("Keep it", "~~Keep it~~"),
            ("[a](one.md)", "[a](two.md)"),
            ("`a*b`", "`a_b`"),
            ("```js\na == b\n```", "```js\na != b\n```"),
            ("```python\n(1 + 2) * 3\n```", "```python\n1 + (2 * 3)\n```"),
            ("아버지가 방에", "아버지 가방에"),
            ("- [ ] One", "- [-] One"),
            ("- [ ] One", "- One"),
            ("- [ ] One", "```\n- [ ] One\n```"),
        ] {
            assert!(!is_same(one, other), "{one}");
        }
        assert_ne!(meaning("- [ ] One", Ticks::Count), meaning("- [x] One", Ticks::Count));
    }
}
