//! What a search finds, in any language and whatever the query looks like.

use galpi::workspace::records::Search;

use crate::support::{Sandbox, each};

#[test]
fn words_are_found_in_every_script() {
    let cases: [(&str, &[&str]); 9] = [
        ("배포를 마쳤다", &["배포", "\u{1107}\u{1162}\u{1111}\u{1169}"]),
        ("혈당 수치", &["혈당에서"]),
        ("책을 읽었다", &["책"]),
        ("中文合約轉換", &["合約"]),
        ("Notion에 정리", &["notion"]),
        ("重跑gen-itgc后", &["itgc"]),
        ("データベースを移行した", &["移行", "データベース"]),
        ("see src/store.rs, fn openIndex", &["src/store.rs", "open index"]),
        ("We chose SQLite because…", &["why did we choose sqlite?"]),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("notes/other.md", "Why did we keep the drafts?");
    for (number, (text, _)) in cases.iter().enumerate() {
        sandbox.write(&format!("notes/{number}.md"), format!("---\nkind: x\n---\n\n{text}\n"));
    }
    for (number, (text, queries)) in cases.iter().enumerate() {
        for query in *queries {
            let hit = &sandbox.json(&format!("search '{query}'"))["hits"][0];
            assert_eq!(hit["path"], format!("notes/{number}.md"), "{query}");
            assert!(hit["line"] == 5 && hit["snippet"] == *text, "{query}: {hit}");
        }
    }
    assert_eq!(sandbox.json("search fts")["total"], 0);
}

#[test]
fn no_query_is_a_syntax_error() {
    let queries = ["don't", "multi-agent", "a::b", "ubuntu 20.04", "foo(", "\"open", "AND"];
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.md", queries.join("\n\n"));
    let workspace = sandbox.open();
    for query in queries {
        let results = Search::new(query).run(&workspace.read(), Default::default());
        assert_eq!(results.unwrap().total, 1, "{query}");
    }
    for query in ["*", "(", "a:", "[x TO y]", "\\", "%_"] {
        sandbox.json(&format!("search '{query}'"));
    }
}

#[test]
fn hits_are_filtered_and_a_cut_list_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("tasks/a.md", "walrus");
    sandbox.write("notes/b.md", "---\ntags: sea\n---\nwalrus");
    sandbox.write("notes/c.md", "walrus");
    assert_eq!(each(&sandbox.json("search walrus --kind task")["hits"], "path"), ["tasks/a.md"]);
    assert_eq!(each(&sandbox.json("search walrus --tag sea")["hits"], "path"), ["notes/b.md"]);
    let cut = sandbox.json("search walrus --limit 1");
    assert!(each(&cut["hits"], "id").len() == 1 && cut["total"] == 3, "{cut}");
    assert!(sandbox.text("search walrus --limit 1").contains("2 more"));
}
