//! Writing HTML: where it differs from the library's, it needs no script and no form control.

use std::fmt::{self, Write};

use comrak::html::{self, ChildRendering, Context};
use comrak::nodes::{CalloutFold, NodeCallout, NodeHtmlBlock, NodeValue};
use comrak::options::Plugins;
use comrak::{Anchorizer, Node, Options};

use super::sanitise::HERE;
use crate::record::digest::digest;

pub fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let _ = html::escape(&mut escaped, text);
    escaped
}

pub fn block(html: String) -> NodeHtmlBlock {
    NodeHtmlBlock::new(html)
}

/// Gives each heading its own id or else GitHub's, and returns them. An embedded text's headings get
/// none, and its footnotes other names, since the page has those of its host.
pub fn name_headings(root: Node<'_>, hosts: &[String]) -> Vec<String> {
    let (mut anchorizer, mut ids) = (Anchorizer::new(), Vec::new());
    let mark = if hosts.is_empty() { String::new() } else { digest(hosts.concat()) };
    for node in root.descendants() {
        let text = matches!(node.data().value, NodeValue::Heading(_)).then(|| node.collect_text());
        let data = &mut *node.data_mut();
        match (&mut data.value, text) {
            (_, Some(_)) if !hosts.is_empty() => data.attrs = None,
            (_, Some(text)) => {
                let id = &mut data.attrs.get_or_insert_default().id;
                ids.push(id.get_or_insert_with(|| anchorizer.anchorize(&text)).clone());
            }
            (NodeValue::FootnoteDefinition(note), _) => note.name += &mark,
            (NodeValue::FootnoteReference(note), _) => note.name += &mark,
            _ => {}
        }
    }
    ids.sort_unstable();
    ids
}

pub fn to_html<'a>(root: Node<'a>, options: &Options<'_>, here: Option<usize>) -> String {
    let holds_text = |node: &Node<'_>| {
        let value = &node.data().value;
        matches!(
            value,
            NodeValue::Paragraph
                | NodeValue::Heading(_)
                | NodeValue::CalloutTitle
                | NodeValue::TableCell
                | NodeValue::HtmlBlock(_)
        )
    };
    let landing = here.and_then(|line| {
        root.descendants().filter(holds_text).find(|node| node.data().sourcepos.end.line >= line)
    });
    let mut html = String::new();
    let _ = html::format_document_with_formatter(
        root,
        options,
        &mut html,
        &Plugins::default(),
        format_node,
        landing,
    );
    html
}

fn format_node<'a>(
    context: &mut Context<Option<Node<'a>>>,
    node: Node<'a>,
    entering: bool,
) -> Result<ChildRendering, fmt::Error> {
    let is_landing = entering && context.user.is_some_and(|landing| landing.same_node(node));
    let data = node.data();
    if is_landing && node.first_child().is_none() && !matches!(data.value, NodeValue::TableCell) {
        context.write_str(HERE)?;
    }
    match &data.value {
        NodeValue::Heading(heading) if entering => {
            match data.attrs.as_ref().and_then(|attributes| attributes.id.as_ref()) {
                Some(id) => write!(context, "<h{} id=\"{}\">", heading.level, escaped(id))?,
                None => write!(context, "<h{}>", heading.level)?,
            }
        }
        NodeValue::Callout(callout) => format_callout(context, node, callout, entering)?,
        NodeValue::CalloutTitle => {
            let is_foldable = node.parent().is_some_and(|parent| matches!(&parent.data().value, NodeValue::Callout(callout) if callout.fold != CalloutFold::None));
            context.write_str(title_tags(is_foldable)[usize::from(!entering)])?;
        }
        NodeValue::TaskItem(item) if entering => {
            let state = match item.symbol {
                None => "open",
                Some('x' | 'X') => "met",
                Some('-') => "cancelled",
                Some(_) => "begun",
            };
            write!(context, "<li class=\"md-box md-{state}\">")?;
        }
        NodeValue::Math(math) if entering => write!(context, "<code>{}</code>", escaped(&math.literal))?,
        NodeValue::Math(_) => {}
        _ => {
            let children = html::format_node_default(context, node, entering)?;
            if !matches!(children, ChildRendering::HTML) {
                return Ok(children);
            }
        }
    }
    if is_landing && node.first_child().is_some() {
        context.write_str(HERE)?;
    }
    Ok(ChildRendering::HTML)
}

fn title_tags(is_foldable: bool) -> [&'static str; 2] {
    if is_foldable {
        ["<summary class=\"md-title\">", "</summary>"]
    } else {
        ["<div class=\"md-title\">", "</div>"]
    }
}

fn format_callout<T>(
    context: &mut Context<T>,
    node: Node<'_>,
    callout: &NodeCallout,
    entering: bool,
) -> fmt::Result {
    let is_foldable = callout.fold != CalloutFold::None;
    let element = if is_foldable { "details" } else { "div" };
    if !entering {
        return write!(context, "</{element}>");
    }
    let tone = match callout.callout_type.to_lowercase().as_str() {
        "tip" | "hint" | "success" | "check" | "done" => "good",
        "warning" | "attention" | "important" | "question" | "help" | "faq" => "warn",
        "caution" | "danger" | "error" | "failure" | "fail" | "missing" | "bug" => "bad",
        _ => "note",
    };
    let open = if callout.fold == CalloutFold::Expanded { " open" } else { "" };
    write!(context, "<{element} class=\"md-callout md-{tone}\"{open}>")?;
    if !node.first_child().is_some_and(|first| matches!(first.data().value, NodeValue::CalloutTitle)) {
        let [start, end] = title_tags(is_foldable);
        write!(context, "{start}{}{end}", escaped(&callout.default_title()))?;
    }
    Ok(())
}
