//! The local embedder. `.ci/run` downloads all-MiniLM-L6-v2, and names its folder in `MINILM`.

use std::fs;
use std::path::{Path, PathBuf};

use crewmaster::search::{Embedder, OnnxEmbedder};

use crate::interop::run;

pub fn minilm() -> PathBuf {
    std::env::var_os("MINILM").expect("MINILM names the model's folder").into()
}

/// The error for a folder with these files.
fn refusal(files: &[(&str, &[u8])]) -> String {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    OnnxEmbedder::load(folder.path()).unwrap_err().to_string()
}

#[test]
fn a_folder_without_a_model_gets_a_clear_error() {
    let missing = OnnxEmbedder::load("no/such/folder").unwrap_err().to_string();
    let tokenizer = ("tokenizer.json", &b"{}"[..]);
    for (error, words) in [
        (missing, "no/such/folder is not a folder"),
        (refusal(&[tokenizer]), "has no .onnx file"),
        (refusal(&[tokenizer, ("a.onnx", b""), ("b.onnx", b"")]), "several .onnx files"),
        (refusal(&[("a.onnx", b""), ("._a.onnx", b"")]), "tokenizer.json for the model"),
        (refusal(&[tokenizer, ("a.onnx", b"version https://git-lfs.github.com")]), "git lfs pull"),
        (refusal(&[tokenizer, ("a.onnx", b"")]), "tokenizer.json: "),
    ] {
        assert!(error.contains(words), "{error}");
    }
}

#[test]
#[ignore = "needs the model"]
fn a_model_that_was_cut_short_is_refused() {
    let tokenizer = fs::read(minilm().join("tokenizer.json")).unwrap();
    let tokenizer = ["\u{feff}".as_bytes(), &tokenizer].concat();
    let model = fs::read(minilm().join("onnx/model_quantized.onnx")).unwrap();
    for length in [0, 100, model.len() / 2] {
        let error = refusal(&[("tokenizer.json", &tokenizer), ("model.onnx", &model[..length])]);
        assert!(error.contains("model.onnx: "), "{error}");
    }
}

#[test]
#[ignore = "needs the model and onnxruntime"]
fn vectors_are_onnxruntimes() {
    let long = "many words ".repeat(100);
    let texts = [
        "Make a new folder.",
        "getHTTPStatus_v2(url='https://a.example/b?c=1')",
        "Größe, café and other ordinary words, Привет, 天气预报, 😀\u{200b}\t\r\n",
        "",
        &long,
    ];
    let (folder, json) = (minilm(), serde_json::to_string(&texts).unwrap());
    let printed = run("python3", [Path::new("interop/embed.py"), &folder, json.as_ref()]);
    let expected: Vec<Vec<f32>> = serde_json::from_str(printed.lines().next().unwrap()).unwrap();
    let embedder = OnnxEmbedder::load(folder).unwrap();
    let vectors = embedder.embed(&texts).unwrap();
    assert_eq!((vectors.len(), expected.len()), (texts.len(), texts.len()));

    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    for ((text, ours), theirs) in texts.iter().zip(&vectors).zip(&expected) {
        let cosine = dot(ours, theirs) / (dot(ours, ours) * dot(theirs, theirs)).sqrt();
        println!("{cosine:.5} {text:.40}");
        // The model rounds to 8 bits at each layer, which magnifies a float's last digit.
        assert!(ours.len() == theirs.len() && cosine > 0.99, "{cosine} for {text:?}");
    }
    let unreadable = embedder.embed(&["какая погода", "get weather: 查询城市天气"]).unwrap();
    assert_eq!(unreadable, vec![vec![0.0; vectors[0].len()]; 2]);
    // The cache relies on a vector not depending on the texts beside it.
    assert_eq!(embedder.embed(&texts[..1]).unwrap()[0], vectors[0]);
}
