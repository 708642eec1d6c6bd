//! Search finds a word in any script, however it is typed.

use crate::support::{Sandbox, each};

/// Each text is a note of its own, which its query must find alone.
fn assert_each_finds_its_own(pairs: &[(&str, &str)]) {
    let sandbox = Sandbox::new();
    let path = |at: usize| format!("notes/{at}.md");
    pairs.iter().enumerate().for_each(|(at, (text, _))| sandbox.write(&path(at), text));
    for (at, (_, query)) in pairs.iter().enumerate() {
        let results = sandbox.json(&format!("search '{query}'"));
        assert_eq!(each(&results["hits"], "path"), [path(at)], "{query}");
        assert_ne!(results["hits"][0]["highlights"], serde_json::json!([]), "{query}");
        assert_eq!(results["corrections"], serde_json::json!([]), "{query}");
    }
}

#[test]
fn case_width_and_marks_do_not_count() {
    assert_each_finds_its_own(&[
        ("ﾊﾟﾝを焼く", "パン"),
        ("データベース", "\"ﾃﾞｰﾀ\""),
        ("Kapı açık", "KAPI"),
        ("Die Größe", "GRÖSSE"),
        ("Białystok", "bialystok"),
        ("ذَهَبَ الوَلَدُ", "ذهب"),
        ("⾦曜", "金曜"),
        ("밀가루 5 ㎏", "kg"),
        ("Back\u{ad}stube", "backstube"),
    ]);
}

#[test]
fn scripts_without_spaces_and_emoji_are_searchable() {
    assert_each_finds_its_own(&[
        ("พรุ่งนี้ซื้อขนมปังที่ตลาด", "ขนมปัง"),
        ("ฉันดื่มน้ำกับขนุน", "น้ำ"),
        ("ຂ້ອຍມັກກິນເຂົ້າຈີ່", "ກິນ"),
        ("ខ្ញុំចូលចិត្តនំបុ័ង", "ចិត្ត"),
        ("ကျွန်တော်ပေါင်မုန့်စားတယ်", "မုန့်"),
        ("Good👍🏽work", "👍"),
        ("With ❤\u{fe0f}", "❤"),
        ("🇰🇷🇯🇵", "🇯🇵"),
        ("🇷🇯", "🇷🇯"),
    ]);
}

#[test]
fn a_sign_can_be_part_of_a_name() {
    assert_each_finds_its_own(&[
        ("Written in C.", "c"),
        ("C#으로 작성", "c#"),
        ("Uses C++17", "C++"),
        ("See page#top", "page"),
    ]);
}

#[test]
fn a_compound_is_found_in_one_word_or_two() {
    assert_each_finds_its_own(&[
        ("We rolled back at noon.", "rollback"),
        ("The set-up is slow.", "setup"),
        ("A checklist helps.", "check list"),
        ("Back then, a roll cost less.", "cost"),
    ]);
}

#[test]
fn a_correction_names_a_word_wherever_it_stands() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.md", "---\ntitle: The decision\n---\nUse rye.\n");
    sandbox.write("notes/Deliveries.md", "On Friday.\n");
    for (typed, used) in
        [("descision", "decision"), ("delivreies", "deliveries"), ("descision kind:task", "decision")]
    {
        assert_eq!(sandbox.json(&format!("search {typed}"))["corrections"][0]["used"], used);
    }
}
