//! Writing logs on another thread, so that a slow disk never delays a tick or a frame.
//!
//! A process may log for hundreds of guests, with five files each. So one thread writes them all, a
//! queue takes memory only while lines wait in it, and only the first few files are kept open.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{self, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, Weak};
use std::thread;

use serde::Serialize;

use super::lock::lock;
use super::new_file::create_new;
use crate::LogError;
use crate::records::Versioned;

/// How many files stay open. That is quicker, and it follows a folder that is moved.
const MAX_OPEN_FILES: usize = 32;

/// What to do with a line when the disk has fallen behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhenFull {
    /// Drop it and report the loss at the end. A live match must go on.
    Drop,
    /// Wait. In virtual time, waiting costs nothing.
    Wait,
}

impl WhenFull {
    /// How many lines may wait for the disk. Before any is dropped,
    /// that is minutes of a busy match.
    fn queue_lines(self) -> usize {
        match self {
            Self::Drop => 16 * 1024,
            Self::Wait => 32,
        }
    }
}

/// Appends records to a new file, one JSON object a line.
pub struct LineWriter<T> {
    log: Arc<Log<T>>,
    thread: Arc<LogThread>,
    when_full: WhenFull,
    dropped: u64,
}

impl<T: Serialize + Send + 'static> LineWriter<T> {
    /// Makes the file, which must not exist.
    pub fn create(path: PathBuf, when_full: WhenFull) -> Result<Self, LogError> {
        let thread = LogThread::shared().map_err(LogError::writing(&path))?;
        let file = create_new(&path)?;
        let sink = match OpenFile::keep(file) {
            Some(file) => Sink::Open(Box::new(file)),
            None => Sink::Closed(path::absolute(&path).map_err(LogError::writing(&path))?),
        };
        Ok(Self::writing_to(sink, path, thread, when_full))
    }

    fn writing_to(sink: Sink, path: PathBuf, thread: Arc<LogThread>, when_full: WhenFull) -> Self {
        let log = Log {
            path,
            queue: Mutex::default(),
            sink: Mutex::new(sink),
        };
        Self {
            log: Arc::new(log),
            thread,
            when_full,
            dropped: 0,
        }
    }

    /// Queues a record.
    pub fn write(&mut self, record: T) {
        if lock(&self.log.queue).len() >= self.when_full.queue_lines() {
            match self.when_full {
                WhenFull::Drop => {
                    self.dropped += 1;
                    return;
                }
                WhenFull::Wait => self.log.flush(),
            }
        }
        let mut queue = lock(&self.log.queue);
        queue.push(record);
        if queue.len() == 1 {
            // Without the thread, `finish` still writes it.
            self.thread.0.send(self.log.clone()).ok();
        }
    }

    /// Waits until everything is written, and says if anything was not.
    pub fn finish(self) -> Result<(), LogError> {
        self.log.flush();
        let path = self.log.path.clone();
        match std::mem::replace(&mut *lock(&self.log.sink), Sink::Finished) {
            Sink::Failed(cause) => Err(LogError::Write { path, cause }),
            _ if self.dropped > 0 => Err(LogError::TooSlow {
                path,
                lines: self.dropped,
            }),
            _ => Ok(()),
        }
    }
}

/// One file, and the lines that wait for it.
struct Log<T> {
    path: PathBuf,
    queue: Mutex<Vec<T>>,
    sink: Mutex<Sink>,
}

enum Sink {
    Open(Box<dyn Write + Send>),
    /// It is opened for each batch of lines.
    Closed(PathBuf),
    Failed(io::Error),
    Finished,
}

trait Flush: Send + Sync {
    /// Writes the lines that are waiting.
    fn flush(&self);
}

impl<T: Serialize + Send> Flush for Log<T> {
    fn flush(&self) {
        // Taken first, so that two threads can't write their batches out of order.
        let mut sink = lock(&self.sink);
        let records = std::mem::take(&mut *lock(&self.queue));
        let written = match &mut *sink {
            _ if records.is_empty() => Ok(()),
            Sink::Open(file) => write_lines(file, records),
            Sink::Closed(path) => {
                let file = File::options().append(true).open(path);
                file.and_then(|file| write_lines(file, records))
            }
            Sink::Failed(_) | Sink::Finished => Ok(()),
        };
        if let Err(error) = written {
            let path = &self.path;
            tracing::error!("can't write {path:?}: {error}; the match goes on without it");
            *sink = Sink::Failed(error);
        }
    }
}

fn write_lines<T: Serialize>(file: impl Write, records: Vec<T>) -> io::Result<()> {
    let mut file = BufWriter::new(file);
    for record in records {
        serde_json::to_writer(&mut file, &Versioned::new(record))?;
        file.write_all(b"\n")?;
    }
    file.flush()
}

/// Flushes each log that it is sent. It ends when the last writer has gone.
struct LogThread(Sender<Arc<dyn Flush>>);

impl LogThread {
    fn shared() -> io::Result<Arc<Self>> {
        static RUNNING: Mutex<Weak<LogThread>> = Mutex::new(Weak::new());
        let mut running = lock(&RUNNING);
        if let Some(thread) = running.upgrade() {
            return Ok(thread);
        }
        let thread = Self::start()?;
        *running = Arc::downgrade(&thread);
        Ok(thread)
    }

    fn start() -> io::Result<Arc<Self>> {
        let (sender, logs) = mpsc::channel::<Arc<dyn Flush>>();
        thread::Builder::new().name("log".into()).spawn(move || {
            for log in logs {
                log.flush();
            }
        })?;
        Ok(Arc::new(Self(sender)))
    }
}

/// One of the [`MAX_OPEN_FILES`].
struct OpenFile(File);

static OPEN_FILES: AtomicUsize = AtomicUsize::new(0);

impl OpenFile {
    fn keep(file: File) -> Option<Self> {
        let were_open = OPEN_FILES.fetch_add(1, Ordering::Relaxed);
        let file = Self(file);
        (were_open < MAX_OPEN_FILES).then_some(file)
    }
}

impl Write for OpenFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        OPEN_FILES.fetch_sub(1, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::Receiver;

    use serde_json::{Value, json};

    use super::*;

    const QUEUE_LINES: usize = 16 * 1024;

    /// A disk that takes nothing until it is told to, and is then full.
    struct StuckDisk(Receiver<()>);

    impl Write for StuckDisk {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            match self.0.recv() {
                Ok(()) => Err(io::ErrorKind::StorageFull.into()),
                Err(_) => Ok(bytes.len()),
            }
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    fn log_on(disk: Receiver<()>, when_full: WhenFull) -> LineWriter<Value> {
        let (sink, thread) = (Sink::Open(Box::new(StuckDisk(disk))), LogThread::start());
        LineWriter::writing_to(sink, "log".into(), thread.unwrap(), when_full)
    }

    #[test]
    fn a_stuck_disk_never_blocks_the_caller_and_the_loss_is_reported() {
        let (release, disk) = mpsc::channel();
        let mut log = log_on(disk, WhenFull::Drop);
        // One queue may be in the thread's hands, and another waits.
        (0..=2 * QUEUE_LINES).for_each(|n| log.write(json!({ "n": n })));
        drop(release);
        assert!(matches!(
            log.finish(),
            Err(LogError::TooSlow { lines: 1.., .. })
        ));
    }

    #[test]
    fn a_full_disk_is_reported() {
        let (fail, disk) = mpsc::channel();
        let mut log = log_on(disk, WhenFull::Wait);
        fail.send(()).unwrap();
        drop(fail);
        (0..2 * QUEUE_LINES).for_each(|n| log.write(json!({ "n": n })));
        assert!(matches!(log.finish(), Err(LogError::Write { .. })));
    }

    #[test]
    fn more_logs_than_stay_open_are_each_whole_and_in_order() {
        let folder = tempfile::tempdir().unwrap();
        let paths = (0..2 * MAX_OPEN_FILES).map(|n| folder.path().join(n.to_string()));
        let create = |path| LineWriter::create(path, WhenFull::Wait).unwrap();
        let mut logs = Vec::from_iter(paths.clone().map(create));
        let mut expected = String::new();
        for n in 0..300 {
            logs.iter_mut().for_each(|log| log.write(json!({ "n": n })));
            expected += &format!("{{\"v\":1,\"n\":{n}}}\n");
        }
        for (log, path) in logs.into_iter().zip(paths) {
            log.finish().unwrap();
            assert_eq!(std::fs::read_to_string(path).unwrap(), expected);
        }
    }
}
