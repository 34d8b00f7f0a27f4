//! Finds a model's two files in a folder, laid out as on Hugging Face or flat.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{Error, ErrorKind};

/// The usual names, in order of preference. A quantized model ranks as well, and is faster.
const MODEL_NAMES: [&str; 2] = ["model_quantized.onnx", "model.onnx"];
/// How a file starts that git has checked out without its contents.
const LFS_POINTER: &[u8] = b"version https://git-lfs";

pub(super) struct ModelFiles {
    pub model: File,
    pub tokenizer: File,
}

pub(super) struct File {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

impl ModelFiles {
    pub fn read(folder: &Path) -> Result<ModelFiles, Error> {
        let model = find_model(folder)?;
        let tokenizer = File::read(folder.join("tokenizer.json"))?;
        Ok(ModelFiles { model: File::read(model)?, tokenizer })
    }
}

impl File {
    fn read(path: PathBuf) -> Result<File, Error> {
        let bytes = fs::read(&path).map_err(|error| unreadable(&path, error))?;
        if bytes.starts_with(LFS_POINTER) {
            let path = path.display();
            return Err(Error::validation(format!(
                "{path} is only a Git LFS pointer; run `git lfs pull`"
            )));
        }
        Ok(File { path, bytes })
    }

    /// Tells this file's contents from another's, wherever it is kept.
    pub fn fingerprint(&self) -> String {
        format!("{}-{:08x}", self.bytes.len(), crc32fast::hash(&self.bytes))
    }
}

fn find_model(folder: &Path) -> Result<PathBuf, Error> {
    let refuse = |why: &str| {
        let needs = "a model is a folder with tokenizer.json and an .onnx file, which you download";
        Err(Error::validation(format!("{} {why}; {needs}", folder.display())))
    };
    if !folder.is_dir() {
        return refuse("is not a folder");
    }
    let mut found = onnx_files(folder)?;
    let subfolder = folder.join("onnx");
    if subfolder.is_dir() {
        found.extend(onnx_files(&subfolder)?);
    }
    let usual = MODEL_NAMES.iter().find_map(|name| found.iter().find(|path| path.ends_with(name)));
    match (usual, found.as_slice()) {
        (Some(path), _) | (None, [path]) => Ok(path.clone()),
        (None, []) => refuse("has no .onnx file, in itself or under onnx/"),
        (None, _) => refuse("has several .onnx files, so rename the right one to model.onnx"),
    }
}

fn onnx_files(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let list =
        || fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>();
    let mut paths = list().map_err(|error| unreadable(folder, error))?;
    // macOS leaves a hidden `._model.onnx` beside a file that it copies.
    let is_model = |name: &str| name.ends_with(".onnx") && !name.starts_with('.');
    paths.retain(|path| path.file_name().is_some_and(|name| is_model(&name.to_string_lossy())));
    Ok(paths)
}

fn unreadable(path: &Path, cause: io::Error) -> Error {
    Error::wrap(
        ErrorKind::Validation,
        format!("cannot read {} for the model", path.display()),
        cause,
    )
}
