//! Search by meaning, with a tiny model in which a text means the sum of its words.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};

use crate::support::{Sandbox, each};

/// The words of each group mean the same. Others mean nothing.
const CONCEPTS: [&str; 7] = [
    "bread loaf 빵",
    "oven 오븐",
    "delivery shipping 배송",
    "fee charge 요금",
    "cat 고양이",
    "printer 프린터",
    "comet 혜성",
];
/// Two dimensions for each concept, which are opposite so that normalizing leaves them be.
const WIDTH: usize = 16;

fn write_model(folder: &Path) {
    let axis = |at: usize, size: f32| {
        let mut row = vec![0.0; WIDTH];
        (row[2 * at], row[2 * at + 1]) = (size, -size);
        row
    };
    let mut vocabulary = ["<s>", "<pad>", "</s>", "<unk>", "▁"].map(|piece| json!([piece, -1.0])).to_vec();
    let mut words = vec![0.0; vocabulary.len() * WIDTH];
    for (at, group) in CONCEPTS.iter().enumerate() {
        for word in group.split(' ') {
            vocabulary.push(json!([format!("▁{word}"), -1.0]));
            words.extend(axis(at, 1.0));
        }
    }
    let mut tensors: BTreeMap<String, (Vec<usize>, Vec<f32>)> = BTreeMap::new();
    let mut add = |name: &str, shape: &[usize], values: Vec<f32>| {
        tensors.insert(name.to_owned(), (shape.to_vec(), values));
    };
    add("embeddings.word_embeddings.weight", &[vocabulary.len(), WIDTH], words);
    add("embeddings.position_embeddings.weight", &[514, WIDTH], vec![0.0; 514 * WIDTH]);
    add("embeddings.token_type_embeddings.weight", &[1, WIDTH], vec![0.0; WIDTH]);
    // Without queries or keys, the first token attends to all alike, and takes their mean.
    for (name, diagonal) in [
        ("attention.self.query", 0.0),
        ("attention.self.key", 0.0),
        ("attention.self.value", 1.0),
        ("attention.output.dense", 1.0),
        ("intermediate.dense", 0.0),
        ("output.dense", 0.0),
    ] {
        let matrix = (0..WIDTH * WIDTH).map(|at| if at % (WIDTH + 1) == 0 { diagonal } else { 0.0 });
        add(&format!("encoder.layer.0.{name}.weight"), &[WIDTH, WIDTH], matrix.collect());
        add(&format!("encoder.layer.0.{name}.bias"), &[WIDTH], vec![0.0; WIDTH]);
    }
    for name in ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"] {
        add(&format!("{name}.LayerNorm.weight"), &[WIDTH], vec![1.0; WIDTH]);
        add(&format!("{name}.LayerNorm.bias"), &[WIDTH], vec![0.0; WIDTH]);
    }
    let views = tensors.iter().map(|(name, (shape, values))| {
        (name, TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values)).unwrap())
    });
    let config = json!({
        "model_type": "xlm-roberta", "hidden_act": "gelu", "hidden_size": WIDTH, "intermediate_size": WIDTH,
        "num_attention_heads": 2, "num_hidden_layers": 1, "max_position_embeddings": 514, "pad_token_id": 1,
        "vocab_size": vocabulary.len(), "layer_norm_eps": 1e-12,
    });
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("model.safetensors"), safetensors::serialize(views, None).unwrap()).unwrap();
    fs::write(folder.join("config.json"), config.to_string()).unwrap();
    fs::write(folder.join("tokenizer.json"), json!({"model": {"vocab": vocabulary}}).to_string()).unwrap();
}

fn bakery() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.md", "---\ntitle: Prices\ntags: [shop]\n---\nThe delivery fee is 3,000 won.\n");
    sandbox.write("notes/b.md", "---\ntitle: Baking\n---\nThe bread leaves the oven at six.\n");
    sandbox.write("notes/c.md", "---\ntitle: Mice\n---\nThe cat sleeps here.\n");
    write_model(&sandbox.outside("model"));
    sandbox
}

fn bakery_with_model() -> Sandbox {
    let sandbox = bakery();
    sandbox.json("setup meaning --from ../model");
    sandbox
}

#[track_caller]
fn found(sandbox: &Sandbox, query: &str) -> Vec<String> {
    each(&sandbox.json(&format!("search {query}"))["hits"], "path").into_iter().map(str::to_owned).collect()
}

fn installed(sandbox: &Sandbox, name: &str) -> PathBuf {
    sandbox.outside("home/.cache/galpi/meaning").join(name)
}

fn filler(lines: usize) -> String {
    (0..lines).map(|number| format!("Line {number} says little about anything at all\n")).collect()
}

#[test]
fn a_model_is_offered_to_a_person_installed_and_removed() {
    let sandbox = bakery();
    assert!(sandbox.text("search 배송 요금").contains("galpi setup meaning"));
    assert!(!sandbox.text("--agent bot search 배송 요금").contains("setup"));
    assert!(!sandbox.text("search delivery fee").contains("setup"));

    assert_eq!(sandbox.json("setup meaning --from ../model --dry-run")["changed"], true);
    assert!(!installed(&sandbox, "").exists());
    assert_eq!(sandbox.json("setup meaning --from ../model")["changed"], true);
    assert_eq!(sandbox.json("setup meaning --from ../model")["changed"], false);
    assert_eq!(found(&sandbox, "배송 요금"), ["notes/a.md"]);
    assert!(!sandbox.text("search 혜성").contains("setup"));

    sandbox.json("setup meaning --remove");
    assert!(!installed(&sandbox, "").exists());
    assert_eq!(sandbox.json("search 배송 요금"), json!({"hits": [], "total": 0, "corrections": []}));
}

#[test]
fn a_folder_without_a_usable_model_is_refused_and_the_installed_one_stays() {
    let sandbox = bakery_with_model();
    let config = fs::read_to_string(sandbox.outside("model/config.json")).unwrap();
    for (name, content, says) in [
        ("config.json", config.replace("xlm-roberta", "gpt2"), "gpt2"),
        ("config.json", config.replace("\"hidden_size\":16", "\"hidden_size\":32"), "size"),
        ("config.json", config.replace("heads\":2", "heads\":0"), "sizes"),
        ("tokenizer.json", "{".to_owned(), "tokenizer.json"),
        ("model.safetensors", String::new(), "model.safetensors"),
    ] {
        write_model(&sandbox.outside("other"));
        fs::write(sandbox.outside("other").join(name), content).unwrap();
        let error = sandbox.error("setup meaning --from ../other", 1, "INVALID_MODEL");
        assert!(error["message"].as_str().unwrap().contains(says), "{error}");
    }
    sandbox.error("setup meaning --from nowhere", 1, "INVALID_MODEL");
    sandbox.error("setup git --from ../model", 2, "USAGE");
    assert_eq!(found(&sandbox, "고양이"), ["notes/c.md"]);
}

#[test]
fn a_download_that_fails_or_differs_installs_nothing() {
    for (status, code) in [("200 OK", "DIGEST_MISMATCH"), ("404 Not Found", "DOWNLOAD_FAILED")] {
        let (mut sandbox, hub) = (Sandbox::empty(), TcpListener::bind("127.0.0.1:0").unwrap());
        sandbox.set_variable("HF_ENDPOINT", &format!("http://{}", hub.local_addr().unwrap()));
        let server = std::thread::spawn(move || {
            let (mut stream, _) = hub.accept().unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            write!(stream, "HTTP/1.1 {status}\r\nContent-Length: 2\r\n\r\n{{}}").unwrap();
            request
        });
        sandbox.error("setup meaning", 1, code);
        assert!(
            server.join().unwrap()[0]
                .contains("granite-embedding-107m-multilingual/resolve/main/config.json")
        );
        assert!(
            !installed(&sandbox, "model.safetensors").exists() && !installed(&sandbox, "incoming").exists()
        );
    }
}

#[test]
fn a_hit_by_meaning_gives_its_passage_and_line() {
    let sandbox = bakery_with_model();
    sandbox.write(
        "notes/long.md",
        format!("# Office\n\n{}\n## Paper\n\nThe printer jams.\n\n{}", filler(15), filler(8)),
    );
    let hit = &sandbox.json("search 프린터")["hits"][0];
    assert_eq!(
        [&hit["path"], &hit["line"], &hit["heading"], &hit["snippet"], &hit["byMeaning"]],
        [&json!("notes/long.md"), &json!(21), &json!("Paper"), &json!("The printer jams."), &json!(true)]
    );
    assert_eq!(sandbox.json("search printer")["hits"][0]["byMeaning"], Value::Null);
    assert_eq!(sandbox.json("search 혜성")["total"], 0);
}

#[test]
fn names_phrases_exclusions_and_filters_keep_their_meaning() {
    let sandbox = bakery_with_model();
    sandbox.write("notes/d.md", "---\ntitle: Draft\n---\nA shipping charge may come.\n");
    sandbox.write("notes/e.md", "---\ntitle: 배송 요금\n---\nThe cat the cat the cat the cat.\n");
    assert_eq!(found(&sandbox, "배송 요금")[0], "notes/e.md");
    assert_eq!(found(&sandbox, "delivery fee"), ["notes/a.md", "notes/d.md"]);
    assert_eq!(found(&sandbox, "'\"delivery fee\"'"), ["notes/a.md"]);
    assert_eq!(found(&sandbox, "delivery fee -draft"), ["notes/a.md"]);
    assert_eq!(found(&sandbox, "shipping charge tag:shop"), ["notes/a.md"]);
    assert_eq!(found(&sandbox, "shipping charge kind:task"), [""; 0]);
    assert_eq!(found(&sandbox, "'loaf*'"), [""; 0]);
}

#[test]
fn only_what_is_new_is_embedded() {
    let sandbox = bakery_with_model();
    sandbox.write("notes/long.md", format!("# Long\n\n{}", filler(1000)));
    let embedded = |line: &str| sandbox.json(line)["embedded"].as_u64().unwrap();
    let all = embedded("sync");
    assert!(all > 60);
    assert_eq!((embedded("sync"), embedded("sync --rebuild")), (0, 0));
    sandbox.json("move notes/long.md notes/old/longer.md");
    assert_eq!(embedded("sync"), 0);
    sandbox.write(
        "notes/old/longer.md",
        sandbox.read("notes/old/longer.md").replace("Line 20 says", "A comet says"),
    );
    let new = embedded("sync");
    // An edit can shift the ends of the next few passages.
    assert!((1..all / 6).contains(&new), "{new} of {all}");
    assert_eq!(found(&sandbox, "혜성"), ["notes/old/longer.md"]);

    fs::create_dir_all(sandbox.outside("clone/notes")).unwrap();
    for path in ["galpi.toml", "notes/a.md"] {
        fs::copy(sandbox.path(path), sandbox.outside("clone").join(path)).unwrap();
    }
    assert_eq!(embedded("-C ../clone sync"), 0);
}

#[test]
fn a_search_leaves_a_backlog_and_embeds_what_was_just_saved() {
    let sandbox = bakery_with_model();
    for number in 0..100 {
        sandbox.write(&format!("notes/n{number}.md"), format!("Entry {number}\n"));
    }
    let outstanding = || sandbox.json("search 빵")["meaning"]["outstanding"].as_u64().unwrap();
    let left = outstanding();
    assert!((50..100).contains(&left));
    assert!(sandbox.text("search 빵").contains(&format!("Only words find {left} records")));
    assert_eq!(sandbox.json("search entry")["total"], 100);

    sandbox.write("notes/new.md", "A comet came.\n");
    assert_eq!((found(&sandbox, "혜성"), outstanding()), (vec!["notes/new.md".to_owned()], left));
    sandbox.write("notes/new.md", "A printer came.\n");
    assert_eq!(found(&sandbox, "혜성"), [""; 0]);
    fs::remove_file(sandbox.path("notes/new.md")).unwrap();
    assert_eq!(found(&sandbox, "프린터"), [""; 0]);
    sandbox.json("sync");
    assert_eq!(outstanding(), 0);
}

#[test]
fn rows_that_are_no_longer_used_are_cleared_away() {
    let sandbox = bakery_with_model();
    let size = || -> u64 {
        let files = walkdir::WalkDir::new(sandbox.path(".galpi")).into_iter().flatten();
        let tables = files.filter(|file| file.file_name().to_string_lossy().starts_with("note-"));
        tables.map(|file| file.metadata().unwrap().len()).sum()
    };
    let mut sizes = Vec::new();
    for round in 0..8 {
        sandbox.write("notes/long.md", format!("{}{round}", filler(3000)));
        sandbox.json("sync");
        sizes.push(size());
    }
    assert!(sizes.windows(2).any(|pair| pair[1] < pair[0]), "{sizes:?}");
    assert_eq!(found(&sandbox, "오븐 빵"), ["notes/b.md"]);
}

#[test]
fn damaged_vectors_are_made_again_and_a_damaged_model_leaves_the_words() {
    let sandbox = bakery_with_model();
    sandbox.json("sync");
    for file in walkdir::WalkDir::new(sandbox.path(".galpi")).into_iter().flatten() {
        if file.file_name().to_string_lossy().starts_with("note-") {
            fs::write(file.path(), "no table at all").unwrap();
        }
    }
    fs::write(installed(&sandbox, "vectors.sqlite"), "no database ".repeat(100)).unwrap();
    assert_eq!(found(&sandbox, "고양이"), ["notes/c.md"]);
    assert_eq!(sandbox.json("sync --rebuild")["embedded"], 0);

    fs::write(installed(&sandbox, "model.safetensors"), "cut short").unwrap();
    assert_eq!(found(&sandbox, "cat"), ["notes/c.md"]);
    assert!(sandbox.text("search cat").contains("galpi setup meaning"));
    sandbox.error("sync", 1, "INVALID_MODEL");
    sandbox.json("setup meaning --from ../model");
    assert_eq!(found(&sandbox, "고양이"), ["notes/c.md"]);
}

#[test]
fn new_notes_briefings_and_prompts_go_by_meaning_too() {
    let sandbox = bakery_with_model();
    sandbox.json("sync");
    let prompt = |session: &str, text: &str| {
        let input = json!({"session_id": session, "prompt": text}).to_string();
        String::from_utf8(sandbox.feed("hook prompt", input).stdout).unwrap()
    };
    assert!(prompt("one", "오븐 에서 빵 꺼내는 시간").contains("Baking"));
    assert!(!prompt("two", "혜성 관측 일정").contains("notes/"));

    assert_eq!(each(&sandbox.json("note add '배송 요금'")["similar"], "path"), ["notes/a.md"]);
    let task = sandbox.json("task add '오븐 으로 빵 굽기'");
    assert!(sandbox.text(&format!("task start {}", task["id"].as_str().unwrap())).contains("Baking"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_watcher_embeds_the_backlog_and_gives_a_question_its_vector() {
    use galpi::store::socket;

    let sandbox = bakery_with_model();
    for number in 0..400 {
        sandbox.write(&format!("notes/n{number}.md"), format!("Entry {number}\n"));
    }
    let _watcher = crate::watch::Watcher::start(&sandbox);
    crate::support::eventually("an empty backlog", || {
        sandbox.json("search 빵")["meaning"]["outstanding"] == 0
    });
    assert_eq!(found(&sandbox, "고양이"), ["notes/c.md"]);

    let model = galpi::model::Model::open(&installed(&sandbox, "")).unwrap().unwrap();
    let (folder, own) = (crate::watch::socket_folder(&sandbox).unwrap(), model.embed("cat").unwrap());
    crate::support::eventually("the watcher's vector", || {
        socket::ask(&folder, socket::VECTORS, b"cat").is_some_and(|reply| reply.ends_with(own.as_bytes()))
    });
}
