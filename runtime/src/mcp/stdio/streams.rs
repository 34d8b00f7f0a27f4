//! Private copies of standard input and output, which no handler or child process can disturb.

use std::fs::File;
use std::io::{self, Cursor, Read, Write};
use std::pin::Pin;
use std::sync::Arc;

use filedescriptor::{FileDescriptor, StdioDescriptor};
use tokio::io::AsyncBufRead;
use tokio_util::io::StreamReader;

use crate::mcp::work::thread_pool;

const NULL_DEVICE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };
const BUFFER: usize = 64 << 10;

pub(super) type Input = Pin<Box<dyn AsyncBufRead + Send>>;

/// Where the server writes: a non-blocking pipe where possible, and otherwise a file on a thread.
#[derive(Clone)]
pub(super) enum Output {
    #[cfg(target_os = "linux")]
    Pipe(Arc<tokio::net::unix::pipe::Sender>),
    Blocking(Arc<File>),
}

/// Takes over the standard streams. From here on, the program's own input is empty and its own
/// output goes to standard error.
pub(super) fn take() -> filedescriptor::Result<(Input, Output)> {
    let input = FileDescriptor::redirect_stdio(&File::open(NULL_DEVICE)?, StdioDescriptor::Stdin)?;
    let output = FileDescriptor::redirect_stdio(&io::stderr(), StdioDescriptor::Stdout)?;
    Ok((reader(input.as_file()?), Output::new(output.as_file()?)))
}

/// A path that reopens an anonymous pipe. The new handle can be made non-blocking, which saves a
/// thread, without affecting other processes that share the pipe.
#[cfg(target_os = "linux")]
fn path_of_pipe(file: &File) -> Option<String> {
    let path = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
    std::fs::read_link(&path).ok()?.to_str()?.starts_with("pipe:").then_some(path)
}

fn reader(file: File) -> Input {
    #[cfg(target_os = "linux")]
    if let Some(path) = path_of_pipe(&file)
        && let Ok(pipe) = tokio::net::unix::pipe::OpenOptions::new().open_receiver(path)
    {
        return Box::pin(tokio::io::BufReader::with_capacity(BUFFER, pipe));
    }
    let chunks = futures_util::stream::try_unfold(file, async |file| {
        thread_pool().spawn_blocking(|| read_chunk(file)).await?
    });
    Box::pin(StreamReader::new(chunks))
}

fn read_chunk(mut file: File) -> io::Result<Option<(Cursor<Vec<u8>>, File)>> {
    let mut buffer = [0; BUFFER];
    loop {
        match file.read(&mut buffer) {
            Ok(0) => return Ok(None),
            Ok(count) => return Ok(Some((Cursor::new(buffer[..count].to_vec()), file))),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

impl Output {
    fn new(file: File) -> Output {
        #[cfg(target_os = "linux")]
        if let Some(path) = path_of_pipe(&file)
            && let Ok(pipe) = tokio::net::unix::pipe::OpenOptions::new().open_sender(path)
        {
            return Output::Pipe(Arc::new(pipe));
        }
        Output::Blocking(Arc::new(file))
    }

    /// Writes as much as it can without waiting, and returns how many bytes that was.
    pub fn write_now(&self, bytes: &[u8]) -> usize {
        match (self, bytes) {
            #[cfg(target_os = "linux")]
            (Output::Pipe(pipe), bytes) => pipe.try_write(bytes).unwrap_or(0),
            (Output::Blocking(_), _) => 0,
        }
    }

    pub async fn write(&self, bytes: Vec<u8>) -> io::Result<()> {
        match self {
            #[cfg(target_os = "linux")]
            Output::Pipe(pipe) => {
                let mut rest = &bytes[..];
                while !rest.is_empty() {
                    pipe.writable().await?;
                    match pipe.try_write(rest) {
                        Ok(written) => rest = &rest[written..],
                        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                        Err(error) => return Err(error),
                    }
                }
                Ok(())
            }
            Output::Blocking(file) => {
                let mut file = file.clone();
                thread_pool().spawn_blocking(move || file.write_all(&bytes)).await?
            }
        }
    }
}
