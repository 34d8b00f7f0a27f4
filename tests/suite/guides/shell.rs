//! The reader's terminal: one bash for a whole guide, so that `cd`, variables and jobs last.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};

use crate::consumer::outside_command;
use crate::interop::program;

const SETUP: &str = r#"
exec 2>&1
set -o pipefail
trap 'status=$?' ERR
trap 'kill $(jobs -p) 2>/dev/null' EXIT

cargo() {
    if [ "$1" = install ]; then
        # The commands are built already, and are on the path.
        test -f "$3/Cargo.toml"
    else
        # With the workspace's versions, much is compiled already. Cargo drops from the lock file
        # what is not used yet, so the file is copied each time.
        if [ -f Cargo.toml ]; then cp "$CHECKOUT/Cargo.lock" .; fi
        "$CARGO" "$@"
    fi
}
"#;

pub struct Shell {
    bash: Child,
    output: BufReader<ChildStdout>,
    folder: PathBuf,
}

impl Shell {
    pub fn start(folder: &Path) -> Shell {
        let inherited = std::env::var_os("PATH").unwrap();
        let path = [program("")].into_iter().chain(std::env::split_paths(&inherited));
        let mut bash = outside_command("bash", folder)
            .env("PATH", std::env::join_paths(path).unwrap())
            .env("CHECKOUT", Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap())
            .env("CARGO", env!("CARGO"))
            .env("CARGO_NET_OFFLINE", "true")
            .env("no_proxy", "127.0.0.1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("bash is installed");
        bash.stdin.as_mut().unwrap().write_all(SETUP.as_bytes()).unwrap();
        let output = BufReader::new(bash.stdout.take().unwrap());
        Shell { bash, output, folder: folder.to_owned() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Gives the status of the last command that failed, or else 0, and all that was printed.
    pub fn run(&mut self, script: &str) -> (u8, String) {
        let script = script.replace("CHECKOUT", r#""$CHECKOUT""#);
        let report = r#"printf '\0%s\0%s\0' "$status" "$PWD""#;
        let input = self.bash.stdin.as_mut().unwrap();
        writeln!(input, "status=0; {{ {script}\n}} </dev/null; {report}").unwrap();
        let [printed, status, folder] = [(); 3].map(|()| self.read_field());
        self.folder = folder.into();
        (status.parse().unwrap(), printed)
    }

    fn read_field(&mut self) -> String {
        let mut bytes = Vec::new();
        self.output.read_until(0, &mut bytes).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        text.strip_suffix('\0').unwrap_or_else(|| panic!("the shell ended:\n{text}")).to_owned()
    }
}

impl Drop for Shell {
    /// `wait` closes the shell's input, so the shell ends, and stops any server that is left.
    fn drop(&mut self) {
        _ = self.bash.wait();
    }
}
