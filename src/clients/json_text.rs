//! Changing a JSON text so that what stays the same keeps its bytes.

use serde::de::IgnoredAny;

use serde_json::{Deserializer, Value};

/// `text`, which is valid JSON, made to say `new`. Additions follow the text's own indentation.
pub fn rewrite(text: &str, new: &Value) -> String {
    let (lead, value, trail) = split_space(text);
    let is_one_line = !value.contains('\n') && !members(value).0.is_empty();
    let unit = value.lines().skip(1).map(|line| split_space(line).0).find(|indent| !indent.is_empty());
    let style = Style { unit: (!is_one_line).then(|| unit.unwrap_or("  ")) };
    format!("{lead}{}{trail}", style.rewrite(value, new, ""))
}

struct Style<'a> {
    /// One level of indentation. `None` for a text on one line.
    unit: Option<&'a str>,
}

/// An object's member or an array's item, cut into the parts of its text.
struct Member<'a> {
    lead: &'a str,
    key: Option<String>,
    /// The key as written, with its colon.
    label: &'a str,
    value: &'a str,
    trail: &'a str,
}

impl Style<'_> {
    /// `indent` is that of the line on which `text` starts.
    fn rewrite(&self, text: &str, new: &Value, indent: &str) -> String {
        let mut wanted: Vec<(Option<&str>, &Value)> = match (parse(text), new) {
            (old, _) if old == *new => return text.to_owned(),
            (Value::Object(_), Value::Object(new)) => {
                new.iter().map(|(key, value)| (Some(key.as_str()), value)).collect()
            }
            (Value::Array(_), Value::Array(new)) => new.iter().map(|value| (None, value)).collect(),
            _ => return self.render(new, indent),
        };
        let (old, closing) = members(text);
        if old.is_empty() || wanted.is_empty() {
            return self.render(new, indent);
        }
        let indent_after =
            |lead: &str| lead.rsplit_once('\n').map_or(indent, |(_, indent)| indent).to_owned();
        let mut parts: Vec<String> = Vec::new();
        for (at, Member { lead, key, label, value, trail }) in old.iter().enumerate() {
            let place = match key {
                Some(_) => wanted.iter().position(|(other, _)| *other == key.as_deref()),
                // An item that differs was removed if too many are left, and changed otherwise.
                None => wanted
                    .first()
                    .filter(|(_, next)| old.len() - at <= wanted.len() || parse(value) == **next)
                    .map(|_| 0),
            };
            let Some(place) = place else { continue };
            // Of two members with one key, the later counts.
            let is_overridden = key.is_some() && old[at + 1..].iter().any(|later| later.key == *key);
            let value = if is_overridden {
                (*value).to_owned()
            } else {
                self.rewrite(value, wanted.remove(place).1, &indent_after(lead))
            };
            parts.push(format!("{lead}{label}{value}{trail}"));
        }
        let lead = old[old.len() - 1].lead;
        for (key, value) in wanted {
            let label = key.map(label_of).unwrap_or_default();
            parts.push(format!("{lead}{label}{}", self.render_after(&label, value, &indent_after(lead))));
        }
        format!("{}{}{closing}", &text[..1], parts.join(","))
    }

    fn render(&self, value: &Value, indent: &str) -> String {
        self.render_after("", value, indent)
    }

    /// As Prettier would: a list of plain values stays on its line, after `label`, if it fits.
    fn render_after(&self, label: &str, value: &Value, indent: &str) -> String {
        let Some(unit) = self.unit else { return value.to_string() };
        let (members, [open, close]): (Vec<(String, &Value)>, _) = match value {
            Value::Object(fields) => {
                (fields.iter().map(|(key, value)| (label_of(key), value)).collect(), ["{", "}"])
            }
            Value::Array(items) => (items.iter().map(|item| (String::new(), item)).collect(), ["[", "]"]),
            _ => return value.to_string(),
        };
        let inline = Vec::from_iter(members.iter().map(|(_, value)| value.to_string())).join(", ");
        let is_plain =
            value.is_array() && members.iter().all(|(_, item)| !item.is_object() && !item.is_array());
        if members.is_empty() || (is_plain && format!("{indent}{label}[{inline}],").len() <= 80) {
            return format!("{open}{inline}{close}");
        }
        let deeper = format!("{indent}{unit}");
        let lines = members
            .iter()
            .map(|(label, value)| format!("\n{deeper}{label}{}", self.render_after(label, value, &deeper)));
        format!("{open}{}\n{indent}{close}", Vec::from_iter(lines).join(","))
    }
}

fn label_of(key: &str) -> String {
    format!("{}: ", Value::from(key))
}

/// The members of an object or array, and what follows the last of them.
fn members(text: &str) -> (Vec<Member<'_>>, &str) {
    let (mut members, mut rest) = (Vec::new(), &text[1..]);
    while rest.trim_start().len() > 1 {
        let (lead, start) = rest.split_at(rest.len() - rest.trim_start().len());
        let key = text.starts_with('{').then(|| first_value(start));
        let from_value = key.map_or(start, |key| start[key.len()..].trim_start()[1..].trim_start());
        let (label, value) = (&start[..start.len() - from_value.len()], first_value(from_value));
        let after = &from_value[value.len()..];
        let trail;
        (trail, rest) = after.split_once(',').unwrap_or(("", after));
        let key = key.and_then(|key| parse(key).as_str().map(str::to_owned));
        members.push(Member { lead, key, label, value, trail });
    }
    (members, rest)
}

fn first_value(text: &str) -> &str {
    let mut values = Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next();
    &text[..values.byte_offset()]
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).expect("the whole text was parsed")
}

/// The white space before, what is between, and the white space after.
fn split_space(text: &str) -> (&str, &str, &str) {
    let (lead, rest) = text.split_at(text.len() - text.trim_start().len());
    let (middle, trail) = rest.split_at(rest.trim_end().len());
    (lead, middle, trail)
}
