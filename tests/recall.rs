//! Ranking, operators, relations, and memory that says when it is out of date.

use serde_json::Value;

use crate::support::{Sandbox, each};

fn with_notes(notes: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    notes.iter().for_each(|(name, text)| sandbox.write(&format!("notes/{name}.md"), text));
    sandbox
}

/// The file names of the hits, in order.
fn hits(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    each(&sandbox.json(&format!("search {arguments}"))["hits"], "path")
        .iter()
        .map(|path| galpi::record::name::file_stem(path).to_owned())
        .collect()
}

fn sorted(mut names: Vec<String>) -> Vec<String> {
    names.sort();
    names
}

fn attention<'a>(resume: &'a Value, code: &str) -> Vec<&'a Value> {
    resume["attention"].as_array().unwrap().iter().filter(|item| item["code"] == code).collect()
}

#[test]
fn words_together_beat_words_apart_and_the_hit_shows_that_passage() {
    let filler = "Nothing to see in this line of text.\n\n".repeat(20);
    let sandbox = with_notes(&[
        ("apart", &format!("The cache is warm.\n\n{filler}Eviction is rare.\n")),
        ("together", &format!("# Memory\n\n{filler}## Policy\n\nWe use cache eviction by age.\n")),
    ]);
    let found = sandbox.json("search how does cache eviction work?");
    let first = &found["hits"][0];
    assert_eq!(
        (&first["path"], &first["heading"], &first["line"]),
        (&"notes/together.md".into(), &"Policy".into(), &45.into())
    );
    assert_eq!(first["snippet"], "We use cache eviction by age.");
    assert_eq!(first["highlights"][0], serde_json::json!({"start": 7, "end": 12}));
}

#[test]
fn titles_aliases_headings_and_tags_count_for_more_than_a_mention() {
    for marked in [
        "---\ntitle: On rollback\n---\nText.",
        "---\naliases: [quick rollback]\n---\nText.",
        "# Ops\n\n## Rollback\nText.",
        "---\ntags: rollback\n---\nA rollback, text.",
    ] {
        let sandbox = with_notes(&[("a", "A rollback, text."), ("b", marked)]);
        assert_eq!(hits(&sandbox, "rollback"), ["b", "a"], "{marked}");
    }
}

#[test]
fn an_exact_title_comes_first() {
    let sandbox = with_notes(&[
        ("loud", "# To do or not\n\nHow to be. How to be, how to be."),
        ("named", "# How to be\n\nUnrelated."),
    ]);
    assert_eq!(hits(&sandbox, "'how to BE'")[0], "named");
}

#[test]
fn phrases_exclusions_and_prefixes() {
    let sandbox = with_notes(&[
        ("a", "connection reset by peer"),
        ("b", "reset the connection; a draft"),
        ("c", "running the configuration"),
        ("k", "배포 절차를 정리"),
        ("l", "절차 없이 배포"),
    ]);
    for (query, expected) in [
        ("'\"connection reset\"'", &["a"][..]),
        ("'\"reset the connection\"'", &["b"]),
        ("'\"배포 절차\"'", &["k"]),
        ("connection -draft", &["a"]),
        ("'connection -\"by peer\"'", &["b"]),
        ("배포 -정리", &["l"]),
        ("'conn*'", &["a", "b"]),
        ("'runn*'", &["c"]),
        ("'configurati*'", &["c"]),
        ("'confirm*'", &[]),
    ] {
        assert_eq!(sorted(hits(&sandbox, query)), expected, "{query}");
    }
}

#[test]
fn identifiers_and_paths_match_whole_and_in_parts() {
    let sandbox = with_notes(&[
        ("whole", "see src/store.rs and open_index here"),
        ("parts", "store the rs under src, store it, and index what is open"),
        ("camel", "fn openIndex"),
    ]);
    assert_eq!(hits(&sandbox, "src/store.rs"), ["whole", "parts"]);
    assert_eq!(sorted(hits(&sandbox, "openIndex")), ["camel", "whole"]);
    assert_eq!(hits(&sandbox, "openindex"), ["camel", "whole"]);
}

#[test]
fn a_misspelt_word_is_retried_and_the_output_says_so() {
    let sandbox = with_notes(&[("a", "The migration hit a deadlock in the database."), ("b", "cat")]);
    for (typed, meant) in [
        ("deadlok", "deadlock"),
        ("databsae", "database"),
        ("migraiton", "migration"),
        ("edadlock", "deadlock"),
    ] {
        let found = sandbox.json(&format!("search {typed}"));
        assert_eq!(
            (each(&found["hits"], "path"), each(&found["corrections"], "used")),
            (vec!["notes/a.md"], vec![meant]),
            "{typed}"
        );
    }
    assert!(
        sandbox.text("search deadlok").starts_with("Nothing has `deadlok`; searched for `deadlock` instead.")
    );
    assert_eq!(sandbox.json("search car")["total"], 0);
    assert_eq!(sandbox.json("search '\"deadlok\"'")["total"], 0);
}

#[test]
fn filters_work_as_options_and_in_the_query() {
    let sandbox = with_notes(&[
        ("ops/old", "---\ntags: [ops/db]\ncreated: 2026-01-05\n---\nbackup"),
        ("new", "---\ncreated: 2027-02-28\norigin: T-1\n---\nbackup"),
    ]);
    sandbox.write("tasks/open.md", "---\nid: T-1\ncreated: 2027-02-01\n---\nbackup");
    sandbox.write("tasks/shut.md", "---\nstatus: done\ntags: ops\ncreated: 2027-02-01\n---\nbackup");
    for (key, value, expected) in [
        ("kind", "note", &["new", "old"][..]),
        ("tag", "ops", &["old", "shut"]),
        ("status", "done", &["shut"]),
        ("task", "T-1", &["new", "open"]),
        ("path", "notes/ops", &["old"]),
        ("path", "*/o*.md", &["open"]),
        ("since", "yesterday", &["new"]),
        ("until", "2026-01-05", &["old"]),
    ] {
        assert_eq!(sorted(hits(&sandbox, &format!("backup --{key} '{value}'"))), expected, "--{key}");
        assert_eq!(sorted(hits(&sandbox, &format!("'backup {key}:{value}'"))), expected, "{key}:");
    }
    assert_eq!(sorted(hits(&sandbox, "--tag ops")), ["old", "shut"]);
}

#[test]
fn a_superseded_note_ranks_below_its_successor_and_points_to_it() {
    let sandbox = with_notes(&[
        ("first", "---\nid: N-1\n---\n# Retry policy\nretry policy, retry policy"),
        ("second", "---\nid: N-2\nsupersedes: N-1\n---\nThe retry policy is gentler."),
        ("third", "---\nid: N-3\nsupersedes: N-2\n---\nWe now retry once, among many other things."),
    ]);
    let found = sandbox.json("search retry policy");
    assert_eq!(each(&found["hits"], "id"), ["N-3", "N-2", "N-1"]);
    assert_eq!(each(&found["hits"][2]["supersededBy"], "id"), ["N-2"]);
    assert_eq!(each(&sandbox.json("search retry policy --limit 1")["hits"], "id"), ["N-3"]);
}

#[test]
fn checkpoints_do_not_crowd_out_their_task() {
    let sandbox = Sandbox::new();
    sandbox.json("task add 'Rotate keys' --id T-1 --body 'The vault holds them.'");
    for _ in 0..3 {
        sandbox.json("done T-1 --keep-open -m 'vault vault vault'");
    }
    assert_eq!(
        each(&sandbox.json("search vault")["hits"], "kind"),
        ["task", "checkpoint", "checkpoint", "checkpoint"]
    );
}

#[test]
fn links_resolve_as_in_obsidian_and_doctor_names_only_real_defects() {
    let sandbox = with_notes(&[
        ("deep/Target", "---\nid: N-t\ntitle: The Goal\naliases: [aim]\n---\n## Part\n"),
        ("x/same", ""),
        ("y/same", ""),
        (
            "source",
            "[[N-t]] [[deep/Target]] [[target]] [[the goal|here]] [[Aim#Part]] [t](deep/Target.md) ![[pic.png]]\n[[unwritten]]\n[[same]]\n[gone](gone.md)\n",
        ),
    ]);
    let links = sandbox.json("links notes/source.md");
    assert_eq!(
        each(&links["outgoing"], "id"),
        ["N-t", "N-t", "N-t", "N-t", "N-t", "N-t", "unwritten", "same", "gone.md"]
    );
    assert_eq!(sandbox.json("links N-t")["incomingTotal"], 6);
    let problems = &sandbox.json_with_status("doctor", 3)["problems"];
    assert_eq!(each(problems, "code"), ["AMBIGUOUS_LINK", "BROKEN_LINK"]);
    assert_eq!((&problems[0]["line"], &problems[1]["line"]), (&3.into(), &4.into()));
}

#[test]
fn typed_relations_are_shown_from_both_ends_and_to_a_depth() {
    let sandbox = Sandbox::new();
    for line in [
        "task add A --id A",
        "task add P --id P",
        "task add B --id B --depends-on A --parent P",
        "note add Old --id N-0",
        "note add New --id N-1 --origin A --applies-to B --supersedes N-0",
        "done A",
    ] {
        sandbox.json(line);
    }
    assert_eq!(
        each(&sandbox.json("links N-1")["outgoing"], "relation"),
        ["origin", "applies_to", "supersedes"]
    );
    assert_eq!(each(&sandbox.json("links B")["outgoing"], "relation"), ["depends_on", "parent"]);
    let links = sandbox.json("links A");
    assert_eq!(
        (each(&links["outgoing"], "relation"), each(&links["incoming"], "relation")),
        (vec!["checkpointed_in"], vec!["depends_on", "origin"])
    );
    let further = &sandbox.json("links P --depth 2")["incoming"];
    assert_eq!((each(further, "id"), each(further, "via")), (vec!["B", "N-1"], vec!["", "B"]));
}

#[test]
fn moving_a_record_rewrites_the_links_to_it_and_from_it_and_nothing_else() {
    let source = "---\r\nsupersedes: notes/old.md # why\r\n---\r\n[[old]] [[old#Part|see]] ![[notes/old]] `[[old]]` [[Kept title]]\r\n[a](old.md#part) [b][ref]\r\n\r\n[ref]: ./old.md\r\n";
    let sandbox = with_notes(&[("old", "# Kept title\n[peer](source.md) [[source]]\n"), ("source", source)]);
    let moved = sandbox.json("move notes/old.md 'notes/sub/새 이름.md'");
    assert_eq!(moved["path"], "notes/sub/새 이름.md");
    assert_eq!(sandbox.read("notes/sub/새 이름.md"), "# Kept title\n[peer](../source.md) [[source]]\n");
    assert_eq!(
        sandbox.read("notes/source.md"),
        "---\r\nsupersedes: notes/sub/새 이름.md # why\r\n---\r\n[[새 이름]] [[새 이름#Part|see]] ![[notes/sub/새 이름]] `[[old]]` [[Kept title]]\r\n[a](sub/새%20이름.md#part) [b][ref]\r\n\r\n[ref]: ./sub/새%20이름.md\r\n"
    );
    assert_eq!(sandbox.json("doctor")["total"], 0);
    sandbox.error("move notes/source.md 'notes/sub/새 이름.md'", 3, "PATH_TAKEN");
    sandbox.error("move notes/source.md tasks/source.md", 2, "INVALID_VALUE");
    sandbox.error("move notes/source.md ../../out.md", 2, "INVALID_VALUE");
}

#[test]
fn a_moved_note_keeps_its_pictures_and_attachments() {
    let kept = "[gone](gone.png) [top](#part) [root](/notes/peer.md) [web](https://example.invalid/a.png) `![](a.png)`\n";
    let links = |up: &str| {
        format!(
            "[![p]({up}a.png)]({up}peer.md) [q]({up}a%20b.pdf#page=2) ![r][pic]\n\n[pic]: {up}a.png\n\n{kept}"
        )
    };
    let sandbox = with_notes(&[("old", &links("")), ("bare", "![](a.png)\n"), ("peer", "")]);
    ["notes/a.png", "notes/a b.pdf"].iter().for_each(|path| sandbox.write(path, "x"));
    sandbox.json("move notes/old.md notes/sub/");
    sandbox.json("move notes/bare.md notes/sub/");
    assert_eq!(sandbox.read("notes/sub/old.md"), links("../"));
    assert_eq!(sandbox.read("notes/sub/bare.md"), "![](../a.png)\n");
}

#[test]
fn wikilinks_follow_the_file_name_and_a_name_that_they_cannot_spell_is_refused() {
    let sandbox = with_notes(&[("Tips", "# Tips\n"), ("source", "[[Tips]]\n")]);
    let before = sandbox.files();
    sandbox.error("move notes/Tips.md 'C# tips'", 2, "INVALID_VALUE");
    assert_eq!(sandbox.files(), before);
    sandbox.json("move notes/Tips.md Hints");
    assert_eq!(sandbox.read("notes/source.md"), "[[Hints]]\n");
}

#[test]
fn a_move_does_not_capture_links_to_another_note() {
    let sandbox = with_notes(&[("far/away/guide", "theirs"), ("mine", "mine"), ("source", "[[guide]]\n")]);
    sandbox.json("move notes/mine.md guide");
    assert_eq!(each(&sandbox.json("links notes/source.md")["outgoing"], "path"), ["notes/far/away/guide.md"]);
}

#[test]
fn show_prints_a_section_or_a_range_of_lines() {
    let sandbox = with_notes(&[(
        "long",
        "---\nid: N-1\n---\n# Top\n## Roll back\nundo\n### Deeper\nmore\n## Next\nlast\n",
    )]);
    assert_eq!(sandbox.json("show 'N-1#roll-back'")["body"], "## Roll back\nundo\n### Deeper\nmore\n");
    assert_eq!(sandbox.text("show N-1 --lines 9:10"), "## Next\nlast\n");
    assert!(sandbox.error("show 'N-1#Nope'", 1, "NOT_FOUND")["hint"].as_str().unwrap().contains("Roll back"));
}

#[test]
fn a_new_note_lists_those_like_it_and_merges_nothing() {
    let sandbox = with_notes(&[
        ("redis", "# Sessions are stored in Redis\nFor the expiry."),
        ("other", "# Invoices are stored for ten years"),
    ]);
    assert_eq!(
        each(
            &sandbox.json("note add 'Redis stores the sessions' --body 'Because of expiry'")["similar"],
            "path"
        ),
        ["notes/redis.md"]
    );
    assert_eq!(sandbox.json("note add 'Where the logo lives'")["similar"], serde_json::json!([]));
    assert_eq!(sandbox.json("note list")["total"], 4);
}

#[test]
fn a_checkpoint_points_at_promote_only_when_a_log_produced_no_note() {
    let sandbox = Sandbox::new();
    for id in ["A", "B"] {
        sandbox.json(&format!("task add {id} --id {id}"));
        sandbox.json(&format!("task log {id} 'The proxy drops queries. Found by accident.'"));
    }
    assert_eq!(sandbox.json("note promote B 1")["title"], "The proxy drops queries");
    assert!(sandbox.text("done A").contains("galpi note promote A 1"));
    assert!(!sandbox.text("done B").contains("promote"));
}

fn with_closed_task() -> Sandbox {
    let sandbox = Sandbox::with_settings("[checks]\ntest = 'grep -q good src/a.rs'\n");
    sandbox.write("src/a.rs", "good");
    sandbox.json("task add Work --id T-1 --check test --file src");
    sandbox.json("done T-1");
    sandbox
}

#[test]
fn evidence_goes_stale_with_a_covered_file_and_a_recheck_renews_it() {
    let sandbox = with_closed_task();
    sandbox.write("unrelated.txt", "changed");
    assert_eq!(sandbox.json("show T-1")["evidence"], "verified");
    sandbox.write("src/a.rs", "good, and changed");
    sandbox.write("src/b.rs", "new");
    let shown = sandbox.json("show T-1");
    assert_eq!((&shown["status"], &shown["evidence"]), (&"done".into(), &"stale".into()));
    assert_eq!(shown["evidenceDetail"]["stale"]["files"], serde_json::json!(["src/a.rs", "src/b.rs"]));
    assert!(sandbox.text("history").contains("stale: src/a.rs, src/b.rs changed"));
    let resume = sandbox.json("resume");
    assert_eq!(attention(&resume, "STALE_EVIDENCE")[0]["id"], "T-1");
    assert!(sandbox.text("resume").contains("galpi recheck T-1"));

    assert_eq!(each(&sandbox.json("recheck --stale")["checks"], "name"), ["test"]);
    assert_eq!(sandbox.json("show T-1")["evidence"], "verified");
    assert!(attention(&sandbox.json("resume"), "STALE_EVIDENCE").is_empty());
    assert_eq!(sandbox.json("history T-1")["total"], 2);
    assert_eq!(sandbox.json("verify")["total"], 0);
}

#[test]
fn a_failing_recheck_leaves_the_task_done_and_suggests_a_new_one() {
    let sandbox = with_closed_task();
    std::fs::remove_file(sandbox.path("src/a.rs")).unwrap();
    assert!(
        sandbox.error("recheck T-1", 3, "CHECK_FAILED")["hint"].as_str().unwrap().contains("galpi task add")
    );
    let shown = sandbox.json("show T-1");
    assert_eq!((&shown["status"], &shown["evidence"]), (&"done".into(), &"failing".into()));
}

#[test]
fn a_changed_command_makes_evidence_stale_and_history_is_never_run() {
    let sandbox = with_closed_task();
    sandbox.write("galpi.toml", "[checks]\ntest = 'true'\n");
    assert_eq!(sandbox.json("show T-1")["evidenceDetail"]["stale"]["checks"], serde_json::json!(["test"]));
    sandbox.json("task add Other --id T-2 --file src");
    sandbox.json("done T-2 --run 'echo ran >> count'");
    sandbox.error("recheck T-2", 3, "NO_EVIDENCE");
    assert_eq!(sandbox.read("count"), "ran\n");
    assert_eq!(sandbox.json("recheck T-2 --attest 'Read it again'")["tasks"][0]["evidence"], "attested");
}

#[test]
fn old_stale_work_goes_unmentioned_unless_an_active_task_builds_on_it() {
    let mut sandbox = with_closed_task();
    sandbox.write("src/a.rs", "good again");
    sandbox.set_variable("GALPI_NOW", "2027-09-01T09:00:00+09:00");
    assert!(attention(&sandbox.json("resume"), "STALE_EVIDENCE").is_empty());
    sandbox.json("task add Next --id T-2 --depends-on T-1");
    sandbox.json("task start T-2");
    assert_eq!(attention(&sandbox.json("resume"), "STALE_EVIDENCE")[0]["id"], "T-1");
}

#[test]
fn stage_suggests_the_files_changed_since_the_start() {
    let sandbox = Sandbox::new();
    ["src/same.rs", "src/edited.rs"].iter().for_each(|path| sandbox.write(path, "old\n"));
    for line in ["init -q", "add -A", "commit -qm start"] {
        sandbox.git(line);
    }
    sandbox.json("task add Work --id T-1");
    sandbox.json("task start T-1");
    [("src/same.rs", "old\n"), ("src/edited.rs", "new\n"), ("src/added.rs", "new\n")]
        .iter()
        .for_each(|(path, text)| sandbox.write(path, text));
    assert_eq!(
        sandbox.json("stage T-1")["staged"][0]["suggestedFiles"],
        serde_json::json!(["src/added.rs", "src/edited.rs"])
    );
    assert_eq!(
        sandbox.json("stage T-1 --file src/added.rs")["staged"][0]["suggestedFiles"],
        serde_json::json!(["src/edited.rs"])
    );
    assert_eq!(sandbox.json("show T-1")["files"], serde_json::json!(["src/added.rs"]));
}

#[test]
fn a_note_is_marked_wherever_it_is_shown_until_it_is_confirmed() {
    let sandbox = with_closed_task();
    sandbox.json("note add Parser --id N-1 --file src/a.rs --file notes");
    let marks = || {
        let shown = [
            &sandbox.json("show N-1"),
            &sandbox.json("note list")["notes"][0],
            &sandbox.json("search parser")["hits"][0],
            &sandbox.json("context src/a.rs")["notes"][0],
        ]
        .map(|note| note["stale"] == true);
        [&shown[..], &[!attention(&sandbox.json("resume"), "STALE_NOTE").is_empty()]].concat()
    };
    assert_eq!(marks(), [false; 5]);
    sandbox.write("src/a.rs", "rewritten");
    sandbox.json("note append N-1 'One more thing'");
    assert_eq!(marks(), [true; 5]);
    sandbox.json("note confirm N-1");
    assert_eq!(marks(), [false; 5]);
}

#[test]
fn an_outdated_note_needs_attention_even_when_resume_has_no_room_to_show_it() {
    let sandbox = with_closed_task();
    sandbox.json("note add Parser --id N-1 --file src/a.rs");
    (0..9).for_each(|number| sandbox.write(&format!("notes/{number}.md"), "---\npinned: true\n---\n"));
    sandbox.write("src/a.rs", "rewritten");
    assert_eq!(attention(&sandbox.json("resume"), "STALE_NOTE")[0]["id"], "N-1");
}

#[test]
fn context_gives_the_notes_open_tasks_and_checkpoints_of_a_file() {
    let sandbox = with_closed_task();
    for line in [
        "note add About --id N-1 --file 'src/*.rs'",
        "note add Elsewhere --file docs",
        "task add Open --id T-2 --file src/a.rs",
        "task add Far --file src/b.rs",
    ] {
        sandbox.json(line);
    }
    for line in ["context src/a.rs", "-C src context a.rs", "context ./src/a.rs"] {
        let context = sandbox.json(line);
        assert_eq!(
            (
                each(&context["notes"], "id"),
                each(&context["tasks"], "id"),
                each(&context["checkpoints"], "message")
            ),
            (vec!["N-1"], vec!["T-2"], vec!["Work"]),
            "{line}"
        );
    }
    assert_eq!(sandbox.json("context README.md")["total"], 0);
}
