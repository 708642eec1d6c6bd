//! Notes as other editors leave them: their names, tags, dates and front matter.

use serde_json::json;

use crate::support::{Sandbox, each, problems};

fn found(sandbox: &Sandbox, query: &str) -> Vec<String> {
    each(&sandbox.json(&format!("search {query}"))["hits"], "path").into_iter().map(str::to_owned).collect()
}

#[test]
fn only_an_opening_level_one_heading_is_a_title() {
    let sandbox = Sandbox::new();
    for (text, title) in [
        ("\n# Rye\n", "Rye"),
        ("Rye\n===\n", "Rye"),
        ("<!-- lint: off -->\n# Rye\n", "Rye"),
        ("## Rye\n", "Loaf"),
        ("Words first.\n\n# Rye\n", "Loaf"),
        ("---\ntitle: Mend #12 today # later\n---\n# Rye\n", "Mend #12 today"),
        ("---\ntitle: #1 rule\n---\n", "#1 rule"),
    ] {
        for path in ["notes/Loaf.md", "tasks/Loaf.md"] {
            sandbox.write(path, text);
            assert_eq!(sandbox.show(path)["title"], title, "{text}");
        }
    }
}

#[test]
fn a_new_title_leaves_nothing_of_one_with_a_hash() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.md", "---\ntitle: Mend #12 today # later\n---\n");
    sandbox.json("set a title=Mend");
    assert_eq!(sandbox.show("a")["title"], "Mend");
    assert!(sandbox.read("notes/a.md").contains(" # later\n"));
}

#[test]
fn commands_links_and_search_take_the_file_name_first_and_a_write_takes_neither() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/Starter.md", "# Daily care\n\nFeed it.\n");
    sandbox.write("notes/list.md", "# Starter\n\nStarter, starter and more starter.\n");
    sandbox.write("notes/third.md", "---\naliases: [Starter]\n---\n[[starter]]\n");
    assert_eq!(sandbox.show("starter")["path"], "notes/Starter.md");
    assert_eq!(each(&sandbox.json("links third")["outgoing"], "path"), ["notes/Starter.md"]);
    assert_eq!(found(&sandbox, "starter"), ["notes/Starter.md", "notes/list.md", "notes/third.md"]);
    let files = sandbox.files();
    for line in
        ["edit Starter --body New", "note append Starter New", "set Starter pinned=true", "move Starter x"]
    {
        assert_eq!(each(&sandbox.error(line, 1, "AMBIGUOUS")["candidates"], "path").len(), 3);
    }
    assert_eq!(sandbox.files(), files);
    sandbox.json("edit notes/Starter.md --body New");
    sandbox.write("notes/list.md", "To buy.\n\n## Starter\n");
    sandbox.write("notes/third.md", "");
    assert_eq!(sandbox.json("edit Starter --body Newer")["path"], "notes/Starter.md");
}

#[test]
fn a_file_name_that_many_share_puts_none_first() {
    let sandbox = Sandbox::new();
    (0..12).for_each(|number| sandbox.write(&format!("notes/{number}/index.md"), "# A page\n"));
    sandbox.write("notes/db.md", "# Add an index\n");
    assert_eq!(found(&sandbox, "index")[0], "notes/db.md");
    assert_eq!(found(&sandbox, "7/index")[0], "notes/7/index.md");
}

#[test]
fn evidence_and_approvals_stand_where_release_0_1_took_another_title() {
    let sandbox = Sandbox::empty();
    crate::fixture::files_of("format-1-titles").iter().for_each(|(path, bytes)| sandbox.write(path, bytes));
    // That release saw no criterion in `[/]`, and closed the task over it.
    let visa = sandbox.show("T-visa");
    assert_eq!([&visa["evidence"], &visa["approvalState"]], ["unconfirmed", "approved"]);
    let path = "tasks/Renew the visa.md";
    sandbox.write(path, sandbox.read(path).replace("[/]", "[x]"));
    for (id, title) in [("T-visa", "Renew the visa"), ("T-login", "Mend issue #12 in the login")] {
        let task = sandbox.show(id);
        assert_eq!([&task["title"], &task["evidence"]], [title, "verified"]);
    }
    assert_eq!(sandbox.show("T-login")["approvalState"], "approved");
    assert_eq!(problems(&sandbox.open()), []);
    assert_eq!(sandbox.show("T-oven")["title"], "Move the oven");
    for line in ["task start T-oven", "task tick T-oven 1"] {
        sandbox.json(&format!("--agent bot {line}"));
    }
    assert_eq!(sandbox.show("T-oven")["approvalState"], "approved");
    sandbox.json("edit T-visa --replace Photo Passport");
    assert_eq!(sandbox.show("T-visa")["evidence"], "unconfirmed");
}

#[test]
fn tags_are_read_in_every_form_and_added_to_in_place() {
    let sandbox = Sandbox::new();
    for text in [
        "---\ntags: 빵/호밀 oven\n---\n",
        "---\ntags: #빵/호밀 #oven\n---\n",
        "---\ntags:\n  - #빵/호밀\n  - #oven\n---\n",
        "---\ntags: [빵/호밀]\ntag: oven\n---\n",
        "---\nkeywords: 빵/호밀, oven\n---\n",
        "+++\ntags = ['빵/호밀', 'oven']\n+++\n",
        "Bake it. #빵/호밀 #oven `#code` #12 #Oven\n",
    ] {
        sandbox.write("notes/a.md", text);
        assert_eq!(sandbox.show("a")["tags"], json!(["빵/호밀", "oven"]), "{text}");
        assert_eq!(found(&sandbox, "tag:빵 tag:oven"), ["notes/a.md"]);
        sandbox.json("set a tags+=new");
        assert_eq!(sandbox.show("a")["tags"].as_array().unwrap().len(), 3, "{text}");
    }
    sandbox.write("notes/a.md", "---\ntag: rye oven\n---\n");
    sandbox.json("set a tags+=new tags-=rye");
    assert_eq!(sandbox.read("notes/a.md"), "---\ntag: oven new\n---\n");
}

#[test]
fn a_date_of_creation_is_read_as_a_number_or_under_another_name() {
    let sandbox = Sandbox::new();
    for line in ["created: 1700000000", "created: 1700000000000", "date: 2023-11-15", "created: 202311150900"]
    {
        sandbox.write("notes/a.md", format!("---\n{line}\n---\n"));
        assert_eq!(found(&sandbox, "since:2023-11-15 until:2023-11-15"), ["notes/a.md"], "{line}");
    }
    sandbox.write("notes/a.md", "---\ndate: 03/04/2023\n---\n");
    assert!(problems(&sandbox.open())[0].message.contains("ambiguous"));
    sandbox.write("notes/a.md", "---\ncreated: 2023-01-01\ndate: spring\n---\n");
    sandbox.json("set a date=2024-06-01");
    assert_eq!(sandbox.read("notes/a.md"), "---\ncreated: 2023-01-01\ndate: 2024-06-01\n---\n");
}

#[test]
fn a_weekday_in_a_filter_is_the_last_one() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/thursday.md", "---\ncreated: 2027-02-25\n---\n");
    sandbox.write("notes/saturday.md", "---\ncreated: 2027-02-27\n---\n");
    assert_eq!(found(&sandbox, "since:friday"), ["notes/saturday.md"]);
    assert_eq!(found(&sandbox, "--until 금요일"), ["notes/thursday.md"]);
    assert_eq!(found(&sandbox, "since:monday").len(), 2);
}

#[test]
fn toml_front_matter_is_read_and_edited_in_place() {
    let sandbox = Sandbox::new();
    let front =
        "+++\ntitle = \"Rye\" # short\n# Not a title\ndue = 2027-03-05\n\n[[extra]]\nflour = 1.10\n+++\n";
    sandbox.write("tasks/a.md", format!("{front}- [ ] Bake\n"));
    assert_eq!([&sandbox.show("a")["title"], &sandbox.show("a")["deadline"]], ["Rye", "2027-03-05"]);
    for line in ["set a title=Wheat deadline=2027-03-09", "task start a", "task tick a 1", "done a"] {
        sandbox.json(line);
    }
    let saved = sandbox.read("tasks/a.md");
    assert!(
        saved.starts_with("+++\ntitle = \"Wheat\" # short\n# Not a title\ndue = 2027-03-09\n"),
        "{saved}"
    );
    assert!(saved.contains("\n[[extra]]\nflour = 1.10\n+++\n- [x] Bake\n") && !saved.contains("---"));
    assert_eq!(sandbox.show("a")["evidence"], "unverified");
    assert_eq!(problems(&sandbox.open()), []);

    sandbox.write("notes/b.md", "+++\ndraft = true\ntitle = Rye\n+++\n");
    assert_eq!(sandbox.error("set b pinned=true", 3, "BROKEN_FILE")["line"], 3);
}

#[test]
fn a_template_is_no_broken_note() {
    let sandbox = Sandbox::new();
    for front in [
        "title: {{title}}\ncreated: {{date}} {{time}}\nid: {{id}}",
        "title: \"{{ replace .Name \"-\" \" \" }}\"\ndate: {{ .Date }}",
        "created: <% tp.date.now(\"YYYY: MM\") %>\n<%* if (x) { %>\nmood: good\n<%* } %>",
        "title: ${FOAM_TITLE}\ndate: $FOAM_DATE_YEAR\nid: '{{id}}'",
    ] {
        for name in ["daily", "weekly"] {
            sandbox.write(
                &format!("notes/{name}.md"),
                format!("---\ntags: [form]\n{front}\n---\n# {{{{title}}}}\n[next]({{{{date}}}}.md)\n"),
            );
        }
        assert_eq!(problems(&sandbox.open()), [], "{front}");
        assert_eq!([&sandbox.show("daily")["title"], &sandbox.show("daily")["tags"][0]], ["daily", "form"]);
    }
    sandbox.write("notes/daily.md", "---\ntitle: a: b\ndate: {{date}}\n---\n");
    assert_eq!(problems(&sandbox.open()).len(), 1);
}

#[test]
fn a_toml_array_keeps_its_comments() {
    let sandbox = Sandbox::new();
    sandbox
        .write("notes/a.md", "+++\ntags = [\n  \"a\", # first\n  \"b\", # second\n  \"c\" # third\n]\n+++\n");
    sandbox.json("set a tags+=x");
    sandbox.json("set a tags-=b");
    assert_eq!(
        sandbox.read("notes/a.md"),
        "+++\ntags = [\n  \"a\", # first\n  \"c\", # third\n  \"x\",\n]\n+++\n"
    );
}

#[test]
fn json_front_matter_is_not_displaced() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.md", "{\n  \"title\": \"Rye\"\n}\n\nText\n");
    let before = sandbox.files();
    assert!(sandbox.error("set a tags+=x", 3, "BROKEN_FILE")["message"].to_string().contains("JSON"));
    assert_eq!(sandbox.files(), before);
}

#[test]
fn a_new_body_keeps_the_heading_that_is_the_title() {
    let sandbox = Sandbox::new();
    for (path, name) in [("notes/a.md", "a"), ("tasks/b.md", "b")] {
        sandbox.write(path, "# My Title\n\nold\n");
        sandbox.json(&format!("edit {name} --body new"));
        assert!(sandbox.read(path).ends_with("# My Title\n\nnew\n"));
        sandbox.json(&format!("edit {name} --body '# Other'"));
        assert!(!sandbox.read(path).contains("My Title"));
    }
}

#[test]
fn links_and_tags_without_quotes_and_in_shortcodes_are_read_and_follow_a_move() {
    let sandbox = Sandbox::new();
    let text = "---\nrelated: [[A]], [[Bee]]\ntags: [#a, #b]\n---\n[[Bee]] [x]({{< ref \"Bee.md\" >}}) {{% relref \"Bee#top\" %}}\n";
    sandbox.write("notes/n.md", text);
    sandbox.write("notes/Bee.md", "");
    assert_eq!(sandbox.show("n")["tags"], serde_json::json!(["a", "b"]));
    sandbox.json("move Bee Wasp");
    assert_eq!(sandbox.read("notes/n.md"), text.replace("Bee", "Wasp"));
    sandbox.json("set n tags+=c");
    assert_eq!(sandbox.show("n")["tags"], serde_json::json!(["a", "b", "c"]));
}

#[test]
fn a_slip_in_a_words_ending_is_corrected() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.md", "A decision about the library.\n");
    for (typed, used) in [("decison", "decision"), ("decisoin", "decision"), ("librray", "library")] {
        assert_eq!(sandbox.json(&format!("search {typed}"))["corrections"][0]["used"], used);
    }
}
