//! [`Context::resolve_path`], which confines a path from a model to one folder.

use std::path::{Component, Path, PathBuf};

use super::Context;
use crate::{Error, ErrorKind};

impl Context {
    /// Resolves `path` inside the sandbox, following symbolic links. The file need not exist yet.
    ///
    /// This confines only the handlers that use it, and cannot stop another process from making a
    /// link between this check and the use of the path.
    ///
    /// ```
    /// use crewmaster::{Context, ErrorKind};
    ///
    /// let context = Context::default().with_sandbox_path(".");
    /// assert!(context.resolve_path("notes/new.txt")?.is_absolute());
    /// assert_eq!(context.resolve_path("../secret").unwrap_err().kind(), ErrorKind::PermissionDenied);
    /// # Ok::<(), crewmaster::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails with [`PermissionDenied`](ErrorKind::PermissionDenied) if the path is absolute, or
    /// leaves the sandbox through `..` or a link. Fails with
    /// [`ResolutionFailure`](ErrorKind::ResolutionFailure) if there is no sandbox.
    pub fn resolve_path(&self, path: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let path = path.as_ref();
        let unusable = ErrorKind::ResolutionFailure;
        let refused = |why: &str| {
            Error::new(ErrorKind::PermissionDenied, format!("`{}` {why}", path.display()))
        };
        let root =
            self.sandbox_path().ok_or_else(|| Error::new(unusable, "there is no sandbox"))?;
        let root = root
            .canonicalize()
            .map_err(|error| Error::wrap(unusable, "the sandbox cannot be opened", error))?;
        let mut resolved = root.clone();
        for component in path.components() {
            match component {
                Component::Prefix(_) | Component::RootDir => {
                    return Err(refused("is absolute; give a path relative to the sandbox"));
                }
                Component::CurDir => {}
                Component::ParentDir => _ = resolved.pop(),
                Component::Normal(name) => resolved.push(name),
            }
            if resolved.is_symlink() {
                // Writing through a dangling link would create its target, wherever that is.
                resolved = resolved
                    .canonicalize()
                    .map_err(|error| refused("has a link that leads nowhere").with_source(error))?;
            }
            if !resolved.starts_with(&root) {
                return Err(refused("leaves the sandbox"));
            }
        }
        Ok(resolved)
    }
}
