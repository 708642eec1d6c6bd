//! The rules by themselves. `tests/lifecycle.rs` has the whole table, through the commands.

use super::*;
use crate::record::{Document, Kind};

fn outcome(front: &str, caller: &Actor, event: &Event) -> Result<Vec<Edit>, &'static str> {
    let document = Document::from_bytes(Kind::Task, format!("---\n{front}\n---\n").as_bytes()).unwrap();
    let situation = Situation {
        task: &Record::from_document(Kind::Task, "tasks/t.md", &document),
        caller,
        worktree: None,
        claim: None,
        approval: None,
        policy: &PolicySettings::default(),
        confirmed_by: None,
        last_checkpoint: None,
    };
    apply(&situation, event).map_err(|error| error.code)
}

#[test]
fn an_agent_may_close_only_what_it_may_start() {
    let (bot, stage) = (Actor::agent("bot"), Event::Stage { take: false, keeps_open: false });
    for status in ["todo", "active"] {
        for assignee in ["", "bot", "agent:bot", "human:bot", "kim", "agent:other"] {
            let front = format!("status: {status}\nassignee: {assignee}");
            let refusal = |event| outcome(&front, &bot, event).err();
            assert_eq!(refusal(&stage), refusal(&Event::Start { take: false }), "{front}");
        }
    }
}

#[test]
fn taking_a_task_names_whom_it_was_taken_from() {
    let edits =
        outcome("assignee: kim", &Actor::agent("bot"), &Event::Stage { take: true, keeps_open: false });
    assert!(edits.unwrap().contains(&Edit::Log("took", "Taken over from kim.".to_owned())));
}

#[test]
fn the_verbs_lead_from_every_status_to_every_one_that_can_be_set() {
    for from in ["todo", "active", "staged", "staged\nstaged_from: done", "blocked", "done", "dropped", "odd"]
    {
        for wanted in [Todo, Active, Blocked, Dropped] {
            let mut written = from.to_owned();
            let status = |written: &str| Status::parse(written.lines().next().unwrap()).unwrap_or(Broken);
            for _ in 0..4 {
                let Some((event, is_last)) = Event::towards(wanted, status(&written), None) else { break };
                for edit in outcome(&format!("status: {written}"), &Actor::human("kim"), &event).unwrap() {
                    if let Edit::Set("status", new) = edit {
                        written = new;
                    }
                }
                if is_last {
                    break;
                }
            }
            assert_eq!(status(&written), wanted, "from {from}");
        }
    }
}
