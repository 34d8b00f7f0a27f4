//! A server's process. It leads a group of its own, so that what it starts ends with it, as the
//! real server behind `npx` must.

use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use filedescriptor::FileDescriptor;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::time::timeout;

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

/// Dropping it kills the group at once, with no need of a runtime.
pub(super) struct Child {
    process: Option<Box<dyn ChildWrapper>>,
    status: Option<ExitStatus>,
    /// Keeps the pipe open once we stop reading, so that a server's last message does not fail.
    _output: Option<FileDescriptor>,
}

impl Child {
    /// Gives the status if the process ends by itself within `grace`, and otherwise stops it.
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
