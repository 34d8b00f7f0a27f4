//! The child process of a server. It gets its own process group, so that whatever it starts ends
//! with it, such as the real server behind `npx`.

use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use filedescriptor::FileDescriptor;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::time::timeout;

/// A command that can be started again for each new connection.
pub(super) struct Program(Mutex<CommandWrap>);

impl Program {
    pub fn new(mut command: Command) -> Program {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut command = CommandWrap::from(tokio::process::Command::from(command));
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        Program(Mutex::new(command))
    }

    pub fn spawn(&self) -> io::Result<(Child, ChildStdout, ChildStdin)> {
        let mut process = self.0.lock().unwrap_or_else(PoisonError::into_inner).spawn()?;
        let output = process.stdout().take().expect("it is piped");
        let input = process.stdin().take().expect("it is piped");
        let child = Child {
            process: Some(process),
            status: None,
            _output: FileDescriptor::dup(&output).ok(),
        };
        Ok((child, output, input))
    }
}

/// A running server. Dropping it kills its process group at once, and needs no runtime.
pub(super) struct Child {
    process: Option<Box<dyn ChildWrapper>>,
    status: Option<ExitStatus>,
    /// Keeps the pipe open after we stop reading, so that the server's last write does not fail.
    _output: Option<FileDescriptor>,
}

impl Child {
    /// Waits up to `grace` for the process to exit, and returns its status if it does. Otherwise it
    /// sends SIGTERM, and then kills the group.
    pub async fn stop(&mut self, grace: Duration) -> Option<ExitStatus> {
        if let Some(process) = &mut self.process {
            self.status = timeout(grace, process.wait()).await.ok().and_then(Result::ok);
            #[cfg(unix)]
            if self.status.is_none() {
                const SIGTERM: i32 = 15;
                _ = process.signal(SIGTERM);
                _ = timeout(grace / 2, process.wait()).await;
            }
        }
        self.kill();
        self.status
    }

    fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            // This fails only if the whole group has ended already.
            _ = process.start_kill();
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}
