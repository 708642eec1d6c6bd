//! Editing a settings file in JSON, so that its comments and whatever isn't changed keep their text.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Map, Value, json};

use crate::record::Problem;

pub type Object = Map<String, Value>;

/// What editors allow in their settings, and no more.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

fn tree(text: &str) -> Result<CstRootNode, Problem> {
    CstRootNode::parse(text, &DIALECT).map_err(|error| {
        unreadable(error.line_display(), &format!("this isn't valid JSON: {}", error.kind()))
    })
}

pub fn parse(text: &str) -> Result<Object, Problem> {
    match tree(text)?.value().map(|value| value.to_serde_value()) {
        None => Ok(Object::new()),
        Some(Some(Value::Object(settings))) => Ok(settings),
        Some(_) => Err(unreadable(1, "this isn't a JSON object")),
    }
}

/// Gives an empty text once no setting and no comment is left.
pub fn edit(text: &str, edit: impl FnOnce(&mut Object) -> Result<(), Problem>) -> Result<String, Problem> {
    let old = parse(text)?;
    let mut new = old.clone();
    edit(&mut new)?;
    if new == old {
        return Ok(text.to_owned());
    }
    let root = tree(text)?;
    update_object(&root.object_value_or_set(), &new);
    let edited = root.to_string();
    if edited.chars().filter(|c| !c.is_whitespace()).eq("{}".chars()) {
        return Ok(String::new());
    }
    if parse(&edited)? == new { Ok(edited) } else { Err(unreadable(1, "it can't be edited safely")) }
}

/// Says whether `node` could be made `new` from within.
fn update(node: &CstNode, new: &Value) -> bool {
    match (node.as_object(), node.as_array(), new) {
        _ if node.to_serde_value().as_ref() == Some(new) => {}
        (Some(object), _, Value::Object(new)) => update_object(&object, new),
        (_, Some(array), Value::Array(new)) => update_array(&array, new),
        _ => return false,
    }
    true
}

fn update_object(object: &CstObject, new: &Object) {
    let mut missing = new.clone();
    // Of two members with one key, the later counts.
    for property in object.properties().into_iter().rev() {
        let key = property.decoded_name().unwrap_or_default();
        match missing.shift_remove(&key) {
            Some(value) if property.value().is_some_and(|node| update(&node, &value)) => {}
            Some(value) => property.set_value(input(&value)),
            None if new.contains_key(&key) => {}
            None => property.remove(),
        }
    }
    match object.properties().last().filter(|_| is_one_line(object)) {
        // The library would spread it over several lines, which `--remove` couldn't undo.
        Some(last) if !missing.is_empty() => {
            let kept = last.value().map(|value| value.to_string()).unwrap_or_default();
            let added: String =
                missing.iter().map(|(key, value)| format!(",{}:{value}", json!(key))).collect();
            last.set_value(verbatim(kept + &added));
        }
        _ => missing.iter().for_each(|(key, value)| drop(object.append(key, input(value)))),
    }
}

fn update_array(array: &CstArray, new: &[Value]) {
    let (old, mut kept) = (array.elements(), 0);
    for (at, node) in old.iter().enumerate() {
        let Some(wanted) = new.get(kept) else {
            node.clone().remove();
            continue;
        };
        // An item that differs was removed if too many are left, and changed otherwise.
        if old.len() - at > new.len() - kept && node.to_serde_value().as_ref() != Some(wanted) {
            node.clone().remove();
            continue;
        }
        if !update(node, wanted) {
            array.insert(kept, input(wanted));
            node.clone().remove();
        }
        kept += 1;
    }
    for value in &new[kept..] {
        array.append(if kept > 0 && is_one_line(array) { verbatim(value.to_string()) } else { input(value) });
    }
}

fn is_one_line(node: &impl ToString) -> bool {
    !node.to_string().contains('\n')
}

/// A number is the one kind of value that the library writes as it is given.
fn verbatim(text: String) -> CstInputValue {
    CstInputValue::Number(text)
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

pub fn object_at<'a>(parent: &'a mut Object, key: &str) -> Result<&'a mut Object, Problem> {
    let object = parent.entry(key).or_insert(json!({})).as_object_mut();
    object.ok_or_else(|| unreadable(1, &format!("`{key}` isn't an object")))
}

pub fn remove_if_empty(parent: &mut Object, key: &str) {
    if parent.get(key).is_some_and(|value| *value == json!({}) || *value == json!([])) {
        parent.shift_remove(key);
    }
}

pub fn unreadable(line: usize, message: &str) -> Problem {
    Problem::new("BROKEN_FILE", line, message, "Correct it, then run `galpi setup` again.")
}
