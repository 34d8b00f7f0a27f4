//! Search by meaning, with an embedder that knows three topics. `onnx` has the tests of a real model.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use crewmaster::mcp::Server;
use crewmaster::search::{Embedder, Hybrid, Ranked};
use crewmaster::testing::Client;
use crewmaster::{Context, Error, ErrorKind, Registry, ToolSchema, ToolSource};
use serde_json::json;

use crate::support::{echo, names, registry_of};

const TOPICS: [&[&str]; 3] =
    [&["folder", "directory"], &["weather", "rain", "umbrella"], &["mail", "letter"]];
const TOOLS: [(&str, &str); 3] = [
    ("createDirectory", "Makes it, with its parents."),
    ("forecast", "The weather for a city."),
    ("send_mail", "Sends it by SMTP."),
];

/// Gives a text one dimension for each topic that it names, and logs the text. The last dimension is
/// for all other topics. It cannot read a text that names no topic and is not ASCII.
#[derive(Clone, Default)]
struct Topics {
    id: &'static str,
    embedded: Arc<Mutex<Vec<String>>>,
    is_down: Arc<AtomicBool>,
}

impl Embedder for Topics {
    fn id(&self) -> &str {
        self.id
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Error> {
        if self.is_down.load(Ordering::Relaxed) {
            return Err(Error::new(ErrorKind::Unavailable, "the service is down"));
        }
        self.embedded.lock().unwrap().extend(texts.iter().map(|text| text.to_string()));
        let vector = |text: &&str| {
            let text = text.to_lowercase();
            let named = TOPICS.map(|words| words.iter().any(|word| text.contains(word)));
            let is_other_topic = text.is_ascii() && !named.contains(&true);
            named.into_iter().chain([is_other_topic]).map(f32::from).collect()
        };
        Ok(texts.iter().map(vector).collect())
    }
}

impl Topics {
    /// The texts that were embedded since the last call.
    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.embedded.lock().unwrap())
    }
}

/// An embedder made of a closure.
struct Scripted<F>(F);

impl<F: Fn(&[&str]) -> Vec<Vec<f32>> + Send + Sync + 'static> Embedder for Scripted<F> {
    fn id(&self) -> &str {
        "scripted"
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Error> {
        Ok(self.0(texts))
    }
}

fn tools(tools: &[(&str, &str)]) -> Registry {
    let input = json!({"type": "object", "properties": {"dry_run": {"type": "boolean"}}});
    registry_of(tools.iter().map(|(name, text)| echo(ToolSchema::new(*name, *text, input.clone()))))
}

/// A registry whose index is built.
fn indexed(list: &[(&str, &str)], ranker: &Hybrid) -> Registry {
    let mut registry = tools(list);
    registry.set_ranker(ranker.clone());
    assert!(found(&registry, "?!").is_empty());
    registry
}

fn found(registry: &Registry, query: &str) -> Vec<String> {
    names(&registry.retrieve_by_description(query, 5)).into_iter().map(str::to_owned).collect()
}

/// The ranker, and the troubles that it has reported.
fn watched(ranker: Hybrid) -> (Hybrid, mpsc::Receiver<String>) {
    let (sender, troubles) = mpsc::channel();
    (ranker.on_trouble(move |error| sender.send(error.to_string()).unwrap()), troubles)
}

/// How many tools a new process has to embed, given this folder.
fn embedded_at_start(id: &'static str, folder: &Path) -> usize {
    let embedder = Topics { id, ..Topics::default() };
    let registry = indexed(&TOOLS, &Hybrid::new(embedder.clone()).cache_in(folder).unwrap());
    let count = embedder.take().len();
    assert_eq!(found(&registry, "umbrella"), ["forecast"]);
    count
}

fn only_file(folder: &Path) -> PathBuf {
    let files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 1, "{files:?}");
    files[0].clone()
}

#[test]
fn a_tool_is_found_with_no_word_in_common_and_for_each_sentence() {
    assert!(found(&tools(&TOOLS), "a new folder").is_empty());
    let registry = indexed(&TOOLS, &Hybrid::new(Topics::default()).floor(0.8));
    assert_eq!(found(&registry, "a new folder"), ["createDirectory"]);
    assert_eq!(found(&registry, "Will it rain? Post a letter."), ["forecast", "send_mail"]);
    // Between two tools that are as near in meaning, words decide.
    assert_eq!(found(&registry, "Will it rain? Send a letter."), ["send_mail", "forecast"]);
}

#[test]
fn the_floor_hides_a_stray_word_but_not_a_tool_that_has_every_word() {
    let registry = indexed(&TOOLS, &Hybrid::new(Topics::default()));
    assert_eq!(found(&tools(&TOOLS), "a city with good pizza"), ["forecast"]);
    assert!(found(&registry, "a city with good pizza").is_empty());
    assert_eq!(found(&registry, "SMTP"), ["send_mail"]);
    assert_eq!(found(&registry, "dryRun").len(), 3);
    assert_eq!(
        found(&indexed(&TOOLS, &Hybrid::new(Topics::default()).floor(-1.0)), "pizza").len(),
        3
    );
}

#[test]
fn once_a_tool_clears_the_floor_those_with_words_in_common_follow_it() {
    let registry = indexed(&TOOLS, &Hybrid::new(Topics::default()));
    assert_eq!(found(&registry, "a letter for the city"), ["send_mail", "forecast"]);
}

#[test]
fn text_that_the_model_cannot_read_is_matched_by_words() {
    let list = [TOOLS[0], TOOLS[1], ("pogoda", "Прогноз погоды."), ("sms", "Отправить SMS.")];
    let registry = indexed(&list, &Hybrid::new(Topics::default()));
    assert_eq!(found(&registry, "какая погода"), ["pogoda"]);
    assert_eq!(found(&registry, "an SMS to my aunt"), ["sms"]);
    assert!(found(&registry, "испечь торт").is_empty());
}

#[test]
fn a_changed_tool_costs_one_embedding() {
    let (embedder, (sender, progress)) = (Topics::default(), mpsc::channel());
    let ranker = Hybrid::new(embedder.clone());
    let ranker = ranker.on_progress(move |done, count| sender.send((done, count)).unwrap());
    indexed(&TOOLS, &ranker);
    assert_eq!(embedder.take()[0], "create Directory: Makes it, with its parents. dry run");
    indexed(&[TOOLS[2], ("forecast", "Rain or shine."), TOOLS[0]], &ranker);
    assert_eq!(embedder.take(), ["forecast: Rain or shine. dry run"]);
    indexed(&TOOLS, &ranker);
    assert!(embedder.take().is_empty());
    assert_eq!(progress.try_iter().collect::<Vec<_>>(), [(3, 3), (1, 1)]);
}

#[test]
fn the_cache_forgets_what_was_used_longest_ago() {
    let embedder = Topics::default();
    let ranker = Hybrid::new(embedder.clone());
    let index_round = |round: usize| {
        let names: Vec<_> = (0..2_000).map(|number| format!("t{round}_{number}")).collect();
        let schemas = names.iter().map(|name| ToolSchema::new(name, "", json!({"type": "object"})));
        let mut registry = registry_of(schemas.map(echo));
        registry.set_ranker(ranker.clone());
        found(&registry, "");
        embedder.take().len()
    };
    assert!((0..11).all(|round| index_round(round) == 2_000));
    assert_eq!([0, 11, 0, 1].map(index_round), [0, 2_000, 0, 2_000]);
}

#[test]
fn a_cache_on_disk_starts_warm_and_keeps_each_embedders_vectors_apart() {
    let folder = tempfile::tempdir().unwrap();
    let cache = folder.path().join("not yet/there");
    assert_eq!(["a", "a", "b", "a", "b"].map(|id| embedded_at_start(id, &cache)), [3, 0, 3, 0, 0]);
}

#[test]
fn two_rankers_that_share_a_folder_keep_each_others_vectors() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] =
        [(); 2].map(|()| Hybrid::new(Topics::default()).cache_in(&folder).unwrap());
    indexed(&TOOLS[..1], &first);
    indexed(&TOOLS[1..], &second);
    assert_eq!(embedded_at_start("", folder.path()), 0);
}

#[test]
fn a_damaged_or_foreign_cache_is_rebuilt() {
    let [own, other] = ["a", "b"].map(|id| {
        let folder = tempfile::tempdir().unwrap();
        embedded_at_start(id, folder.path());
        folder
    });
    let file = only_file(own.path());
    let good = fs::read(&file).unwrap();
    let mut bad = vec![fs::read(only_file(other.path())).unwrap(), b"{}".to_vec()];
    for at in 0..good.len() {
        bad.push(good[..at].to_vec());
        bad.push([&good[..at], &[!good[at]], &good[at + 1..]].concat());
    }
    for bytes in bad {
        fs::write(&file, bytes).unwrap();
        assert_eq!(embedded_at_start("a", own.path()), 3);
        assert_eq!(fs::read(only_file(own.path())).unwrap(), good);
    }
}

#[test]
fn a_stored_cache_of_format_1_opens_and_a_newer_one_is_refused() {
    let stored = only_file(&Path::new(env!("CARGO_MANIFEST_DIR")).join("stored/1/vectors"));
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(stored.file_name().unwrap());
    let mut bytes = fs::read(stored).unwrap();
    fs::write(&file, &bytes).unwrap();
    assert_eq!(embedded_at_start("topics", folder.path()), 0);

    bytes["crewmaster vectors ".len()] = b'2';
    fs::write(&file, &bytes).unwrap();
    let ranker = Hybrid::new(Topics { id: "topics", ..Topics::default() });
    let error = ranker.cache_in(folder.path()).unwrap_err().to_string();
    assert!(error.contains("format 2") && error.contains("upgrade"), "{error}");
    assert_eq!(fs::read(file).unwrap(), bytes);
}

#[test]
fn a_cache_that_cannot_be_written_is_reported_and_search_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let (ranker, troubles) = watched(Hybrid::new(Topics::default()).cache_in(&folder).unwrap());
    folder.close().unwrap();
    assert_eq!(found(&indexed(&TOOLS, &ranker), "umbrella"), ["forecast"]);
    assert!(troubles.try_recv().unwrap().starts_with("cannot write"));
}

#[test]
fn while_the_embedder_fails_search_goes_by_words_and_then_recovers() {
    let embedder = Topics::default();
    embedder.is_down.store(true, Ordering::Relaxed);
    let (ranker, troubles) = watched(Hybrid::new(embedder.clone()));
    let registry = indexed(&TOOLS, &ranker);
    assert_eq!(found(&registry, "the weather, or a letter"), ["forecast"]);
    assert_eq!(troubles.try_recv().unwrap(), "searching by words alone: the service is down");
    embedder.is_down.store(false, Ordering::Relaxed);
    assert_eq!(found(&registry, "the weather, or a letter"), ["forecast", "send_mail"]);
}

#[test]
fn the_cache_is_not_written_when_nothing_was_embedded() {
    let (embedder, folder) = (Topics::default(), tempfile::tempdir().unwrap());
    embedder.is_down.store(true, Ordering::Relaxed);
    let registry = indexed(&TOOLS, &Hybrid::new(embedder).cache_in(&folder).unwrap());
    assert_eq!(found(&registry, "weather"), ["forecast"]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn a_wrong_answer_from_the_embedder_is_named() {
    type Answer = fn(&[&str]) -> Vec<Vec<f32>>;
    let answers: [(Answer, &str); 4] = [
        (|_| Vec::new(), "0 vectors for 3 texts"),
        (|texts| vec![vec![f32::NAN]; texts.len()], "not finite"),
        (|texts| texts.iter().map(|text| vec![1.0; text.len()]).collect(), "dimensions"),
        (|texts| vec![vec![1.0; texts.len()]; texts.len()], "of 3 and of 1 dimensions"),
    ];
    for (answer, words) in answers {
        let (ranker, troubles) = watched(Hybrid::new(Scripted(answer)));
        assert_eq!(found(&indexed(&TOOLS, &ranker), "weather"), ["forecast"]);
        let trouble = troubles.try_recv().unwrap();
        assert!(trouble.contains(words), "{trouble}");
    }
}

#[test]
fn a_ranked_source_follows_its_tools() {
    let (embedder, current) = (Topics::default(), Arc::new(Mutex::new(tools(&TOOLS[..1]))));
    let source = current.clone();
    let source = move |_: &Context| source.lock().unwrap().clone();
    let ranked = Ranked::new(source, Hybrid::new(embedder.clone()));
    assert!(found(&ranked.snapshot(&Context::default()), "umbrella").is_empty());
    *current.lock().unwrap() = tools(&TOOLS);
    assert_eq!(found(&ranked.snapshot(&Context::default()), "umbrella"), ["forecast"]);
}

#[tokio::test]
async fn a_server_answers_other_calls_while_it_indexes() {
    let (started, mut has_started) = tokio::sync::mpsc::unbounded_channel();
    let (release, gate) = mpsc::channel::<()>();
    let gate = Mutex::new(gate);
    let slow = Scripted(move |texts: &[&str]| {
        started.send(()).unwrap();
        _ = gate.lock().unwrap().recv();
        Topics::default().embed(texts).unwrap()
    });
    let ranked = Ranked::new(tools(&TOOLS), Hybrid::new(slow));
    tokio::spawn(ranked.clone().keep_indexed());
    let client = Client::connect(Server::new(ranked).discovery()).await.unwrap();
    has_started.recv().await.unwrap();

    let search = client.call("request_capability", json!({"description": "umbrella"}));
    let other_call = async {
        let call = json!({"name": "forecast", "arguments": {"dry_run": true}});
        let output = client.call("call_tool", call).await.unwrap();
        drop(release);
        output
    };
    let (searched, called) = tokio::join!(search, other_call);
    assert!(called.to_string().contains("dry_run"));
    assert!(searched.unwrap().to_string().contains("forecast"));
}
