//! Tags as note tools write them: `#inline` in a body, or several in one string.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use unicode_normalization::char::is_combining_mark;

use super::markdown::OPTIONS;

/// Korean joins these to a number, as in `#12에서`, where English has a space.
const AFTER_NUMBERS: &str = "번 은 는 이 가 을 를 에 의 와 과 도 만 로 으로 에서 에는 보다 부터 까지 번은 번이 번을 번에 번의 번과 번에서";

/// With commas, a tag may hold spaces. Without them, spaces part the tags.
pub fn in_string(typed: &str) -> Vec<&str> {
    let has_commas = typed.contains(',');
    let mut tags = Vec::new();
    for part in typed.split(',').map(str::trim) {
        if has_commas && !part.starts_with('#') {
            tags.push(part);
        } else {
            tags.extend(part.split_whitespace());
        }
    }
    tags.retain(|tag| !tag.is_empty());
    tags
}

/// The items of a block list that are written `- #tag`, which YAML takes for comments.
pub fn in_unquoted_items(list: &str) -> impl Iterator<Item = &str> {
    list.lines()
        .filter_map(|line| at_start(line.trim_start().strip_prefix('-')?.trim_start().strip_prefix('#')?))
}

/// The tag that follows a `#`. A number alone is none: `#12` is an issue.
fn at_start(text: &str) -> Option<&str> {
    let is_emoji =
        |c: char| matches!(c, '\u{2600}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}');
    let is_letter = |c: char| c.is_alphanumeric() || is_emoji(c);
    let end = text.find(|c: char| !(is_letter(c) || is_combining_mark(c) || "_-/\u{200d}".contains(c)));
    let tag = text[..end.unwrap_or(text.len())].trim_end_matches('/');
    let after_number = tag.trim_start_matches(char::is_numeric);
    let is_number = after_number.len() < tag.len()
        && (after_number.is_empty() || AFTER_NUMBERS.split(' ').any(|word| word == after_number));
    (tag.contains(is_letter) && !is_number).then_some(tag)
}

/// The tag whose `#` is at `at`, going by the characters around it.
fn tag_at(body: &str, at: usize) -> Option<&str> {
    let before = body[..at].trim_end_matches(['*', '>']).chars().next_back();
    at_start(&body[at + 1..]).filter(|_| before.is_none_or(char::is_whitespace))
}

/// The tags in the prose of `body`: not in code, HTML or a link.
pub fn inline(body: &str) -> Vec<&str> {
    if !may_have_tag(body) {
        return Vec::new();
    }
    let (mut tags, mut hidden) = (Vec::new(), 0);
    for (event, span) in Parser::new_ext(body, OPTIONS).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Link { .. } | Tag::Image { .. }) => hidden += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::Link | TagEnd::Image) => hidden -= 1,
            Event::Text(_) if hidden == 0 => {
                let marks = body[span.clone()].match_indices('#');
                tags.extend(marks.filter_map(|(at, _)| tag_at(body, span.start + at)));
            }
            _ => {}
        }
    }
    tags
}

/// Parsing every body would be much of the cost of indexing, and most `#words` are in fenced code.
fn may_have_tag(body: &str) -> bool {
    let starts_line = |at: &usize| *at == 0 || body.as_bytes()[at - 1] == b'\n';
    let mut fences = memchr::memmem::find_iter(body.as_bytes(), b"```").filter(starts_line).peekable();
    let mut is_in_code = false;
    for at in memchr::memchr_iter(b'#', body.as_bytes()).filter(|at| tag_at(body, *at).is_some()) {
        while let Some(fence) = fences.next_if(|fence| *fence < at) {
            let rest = body[fence + 3..].lines().next().unwrap_or_default();
            // Only plain fences can be paired by counting them.
            if rest.contains('`') || (is_in_code && !rest.trim().is_empty()) {
                return true;
            }
            is_in_code = !is_in_code;
        }
        if !is_in_code {
            return true;
        }
    }
    // One that is never closed may be no fence, but text in another kind of block.
    is_in_code && fences.next().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_stand_in_prose() {
        let body =
            "#first, **#bold** #빵/호밀 #my_long_tag #3d #🔥.\n\n# Head #inside\n\n```\n#no\n```\n\n- #last";
        assert_eq!(inline(body), ["first", "bold", "빵/호밀", "my_long_tag", "3d", "🔥", "inside", "last"]);
        assert_eq!(inline("````\n```\n````\n#after"), ["after"]);
    }

    #[test]
    fn code_links_and_numbers_hold_none() {
        let body = "` #a` C# x#b #12 #12에서 \\#c [ #d](#e) [[f #g]] https://h.example/#i <p style='color: #fff'>\n\n    #j\n\n~~~\n#k\n~~~";
        assert_eq!(inline(body), [""; 0]);
    }

    #[test]
    fn one_string_holds_several() {
        assert_eq!(in_string("rye  wheat"), ["rye", "wheat"]);
        assert_eq!(in_string("rye bread, #a #b,"), ["rye bread", "#a", "#b"]);
    }
}
