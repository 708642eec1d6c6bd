//! Hints for a caller who has tools, and perhaps no shell.

use clap::Arg;
use serde_json::Value;

use super::action::{Action, Arguments};
use super::tool::shape;
use super::tools::TOOLS;
use crate::hint::{Call, Hint, Word};

/// A call that no tool can make stays a command, for a person or a shell.
pub fn wording(hint: &Hint) -> String {
    hint.worded(|call| as_tool_call(call).unwrap_or_else(|| call.to_string()))
}

fn as_tool_call(call: &Call) -> Option<String> {
    let mut actions = TOOLS.iter().flat_map(|tool| tool.actions.iter().map(move |action| (tool, action)));
    let (tool, action, words) =
        actions.find_map(|(tool, action)| Some((tool, action, call.arguments_of(action.command)?)))?;
    let mut arguments =
        Arguments::from_iter(tool.choice.argument().map(|name| (name.to_owned(), action.name.into())));
    fill(&mut arguments, action, words)?;
    Some(format!("{} {}", tool.name, Value::Object(arguments)))
}

/// Reads `words` by the command's own definition. clap can't, since they may be placeholders.
fn fill(arguments: &mut Arguments, action: &Action, words: &[Word]) -> Option<()> {
    let command = (action.define)(clap::Command::new(action.command));
    let (positionals, mut given) = (Vec::from_iter(command.get_positionals()), 0);
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let Some(long) = word.option() else {
            // Only the last can take several.
            add(arguments, action, positionals.get(given).or(positionals.last())?, word.as_str())?;
            given += 1;
            continue;
        };
        let option = command.get_arguments().find(|argument| argument.get_long() == Some(long))?;
        if !option.get_action().takes_values() {
            add(arguments, action, option, "")?;
            continue;
        }
        for value in words.by_ref().take(option.get_num_args().map_or(1, |range| range.min_values())) {
            add(arguments, action, option, value.as_str())?;
        }
    }
    Some(())
}

fn add(arguments: &mut Arguments, action: &Action, argument: &Arg, text: &str) -> Option<()> {
    let field = argument.get_id().as_str().replace('_', "");
    let (name, schema) = action.parameters().find(|(name, _)| name.eq_ignore_ascii_case(&field))?;
    let schema = shape(schema);
    if schema["type"] == "array" {
        let list = arguments.entry(name).or_insert_with(|| Value::Array(Vec::new()));
        list.as_array_mut()?.push(typed(&schema["items"], text));
    } else {
        arguments.insert(name.clone(), typed(&schema, text));
    }
    Some(())
}

fn typed(schema: &Value, text: &str) -> Value {
    match (schema["type"].as_str(), text.parse::<u64>()) {
        (Some("boolean"), _) => true.into(),
        (Some("integer"), Ok(number)) => number.into(),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hint::call;

    #[test]
    fn a_call_is_worded_as_the_tool_call_that_does_the_same() {
        for (call, worded) in [
            (call!("task start {} --take", "--T"), r#"task {"action":"start","id":"--T","take":true}"#),
            (call!("task tick {} {} {}", "T", 1, 2), r#"task {"action":"tick","id":"T","numbers":[1,2]}"#),
            (
                call!("task log T --handoff TEXT"),
                r#"task {"action":"log","id":"T","handoff":true,"text":"TEXT"}"#,
            ),
            (call!("edit T --replace OLD NEW"), r#"task {"action":"edit","id":"T","replace":["OLD","NEW"]}"#),
            (
                call!("stage T --impact N --file a"),
                r#"checkpoint {"action":"stage","ids":["T"],"impact":"N","files":["a"]}"#,
            ),
            (call!("recheck --stale --dry-run"), r#"checkpoint {"action":"recheck","dryRun":true}"#),
            (call!("task list --status done"), r#"list {"what":"tasks","status":"done"}"#),
            (call!("show {}", "a \"b\""), r#"show {"id":"a \"b\""}"#),
            (call!("done T --run COMMAND"), "galpi done T --run COMMAND"),
            (call!("approve T"), "galpi approve T"),
        ] {
            assert_eq!(wording(&call.into()), worded);
        }
    }
}
