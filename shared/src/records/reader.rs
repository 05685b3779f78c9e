//! Parsing a run's files, whole or cut off by a crash, wherever their bytes come from.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::{LOG_VERSION, LogError};
use crate::text::{plain_text, without_mark};

/// The longest line or object: many times a frame of the largest world.
const MAX_OBJECT_MIB: u64 = 4;
const MAX_OBJECT_BYTES: u64 = MAX_OBJECT_MIB << 20;

/// Reads a source that holds one object. `path` is what an error calls it.
pub(crate) fn read_object<T: DeserializeOwned>(
    path: &Path,
    source: impl Read,
) -> Result<T, LogError> {
    let mut bytes = Vec::new();
    source
        .take(MAX_OBJECT_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(LogError::reading(path))?;
    parse(path, 1, &bytes)
}

/// The records of a log. A last line that a crash cut short is left out, and so are the zero bytes
/// that a power cut leaves in place of a file's end.
#[derive(Debug)]
pub struct Records<T, R> {
    path: PathBuf,
    source: BufReader<R>,
    line: usize,
    cut_off: bool,
    record: PhantomData<T>,
}

/// A place between two records of a log.
#[derive(Clone, Copy, Debug)]
pub struct Bookmark {
    offset: u64,
    line: usize,
}

impl<T, R: Read + Seek> Records<T, R> {
    /// Where the next record starts.
    pub fn bookmark(&mut self) -> Result<Bookmark, LogError> {
        let offset = self
            .source
            .stream_position()
            .map_err(LogError::reading(&self.path))?;
        Ok(Bookmark {
            offset,
            line: self.line,
        })
    }

    /// Goes on from a place noted in the same log.
    pub fn resumed_at(mut self, Bookmark { offset, line }: Bookmark) -> Result<Self, LogError> {
        self.source
            .seek(SeekFrom::Start(offset))
            .map_err(LogError::reading(&self.path))?;
        Ok(Self { line, ..self })
    }
}

impl<T, R: Read> Records<T, R> {
    /// `path` is what an error calls the source.
    pub fn new(path: &Path, source: R) -> Self {
        Self {
            path: path.to_owned(),
            source: BufReader::new(source),
            line: 0,
            cut_off: false,
            record: PhantomData,
        }
    }

    /// The line that the last record was on, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Whether the log ended in the middle of a record.
    pub fn was_cut_off(&self) -> bool {
        self.cut_off
    }

    /// The next line that isn't blank, or as much of it as shows that it is too long.
    fn next_line(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        while without_mark(&bytes).trim_ascii().is_empty() {
            bytes.clear();
            let mut line = self.source.by_ref().take(MAX_OBJECT_BYTES + 1);
            if line.read_until(b'\n', &mut bytes)? == 0 {
                return Ok(None);
            }
            self.line += 1;
            if bytes.ends_with(&[0]) && self.only_zeros_follow()? {
                self.cut_off = true;
                while bytes.pop_if(|byte| *byte == 0).is_some() {}
            }
        }
        let ends_the_file = !bytes.ends_with(b"\n") && bytes.len() as u64 <= MAX_OBJECT_BYTES;
        let is_partial = ends_the_file && is_start_of_json(without_mark(&bytes));
        self.cut_off |= is_partial;
        Ok((!is_partial).then_some(bytes))
    }

    fn only_zeros_follow(&mut self) -> io::Result<bool> {
        for byte in self.source.by_ref().bytes() {
            if byte? != 0 {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Whether `bytes` are a value that has been cut short.
fn is_start_of_json(bytes: &[u8]) -> bool {
    let ends_too_soon = |bytes: &[u8]| {
        serde_json::from_slice::<IgnoredAny>(bytes).is_err_and(|error| error.is_eof())
    };
    // serde calls a number that ends at its sign or its point invalid. One more digit tells.
    ends_too_soon(bytes) || ends_too_soon(&[bytes, b"0"].concat())
}

impl<T: DeserializeOwned, R: Read> Iterator for Records<T, R> {
    type Item = Result<T, LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(match self.next_line().transpose()? {
            Ok(bytes) => parse(&self.path, self.line, &bytes),
            Err(error) => Err(LogError::reading(&self.path)(error)),
        })
    }
}

fn parse<T: DeserializeOwned>(path: &Path, first_line: usize, bytes: &[u8]) -> Result<T, LogError> {
    #[derive(Deserialize)]
    struct Version {
        v: u32,
    }
    let damaged = |line, cause: &str| LogError::Damaged {
        path: path.to_owned(),
        line,
        cause: plain_text(cause),
    };
    if bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]) {
        return Err(damaged(first_line, "the file is UTF-16; save it as UTF-8"));
    }
    if bytes.len() as u64 > MAX_OBJECT_BYTES {
        let cause = format!("it is longer than the limit of {MAX_OBJECT_MIB} MiB");
        return Err(damaged(first_line, &cause));
    }
    let bytes = without_mark(bytes).trim_ascii_end();
    let not_understood = |error: serde_json::Error| {
        let cause = error
            .to_string()
            .replace(&format!("line {} column", error.line()), "column");
        damaged(first_line + error.line().saturating_sub(1), &cause)
    };
    let Version { v: version } = serde_json::from_slice(bytes).map_err(not_understood)?;
    if version > LOG_VERSION {
        let path = path.to_owned();
        return Err(LogError::Newer { path, version });
    }
    serde_json::from_slice(bytes).map_err(not_understood)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Deserialize, PartialEq)]
    struct Line {
        n: u32,
    }

    fn read(text: &str) -> (Result<Vec<u32>, String>, bool) {
        let mut lines = Records::<Line, _>::new(Path::new("log"), text.as_bytes());
        let numbers = lines
            .by_ref()
            .map(|line| line.map(|line| line.n).map_err(|error| error.to_string()))
            .collect();
        (numbers, lines.was_cut_off())
    }

    #[test]
    fn a_log_opens_as_an_editor_saves_it() {
        assert_eq!(
            read("\u{feff}{\"v\":1,\"n\":1}\r\n\r\n{\"v\":1,\"n\":2}"),
            (Ok(vec![1, 2]), false)
        );
    }

    #[test]
    fn only_the_last_line_may_be_cut_short() {
        assert_eq!(read("{\"v\":1,\"n\":1}\n{\"v\":1,\"n"), (Ok(vec![1]), true));
        for number in ["-", "1.", "1e", "1e-"] {
            let text = format!("{{\"v\":1,\"n\":1}}\n{{\"v\":1,\"x\":{number}");
            assert_eq!(read(&text), (Ok(vec![1]), true));
        }
        assert!(
            read("{\"v\":1,\"n\":1}\n{\"v\":1,\"n\n{\"v\":1,\"n\":3}\n")
                .0
                .unwrap_err()
                .contains("line 2")
        );
    }

    #[test]
    fn zero_bytes_at_the_end_are_a_cut_and_anywhere_else_damage() {
        let first = "{\"v\":1,\"n\":1}";
        for zeros in [1, 4096, 5 << 20].map(|count| "\0".repeat(count)) {
            for rest in ["", "\n", "\n{\"v\":1,\"n"] {
                assert_eq!(read(&format!("{first}{rest}{zeros}")), (Ok(vec![1]), true));
            }
            assert_eq!(read(&zeros), (Ok(vec![]), true));
            let (numbers, _) = read(&format!("{first}\n{zeros}\n{first}\n"));
            assert!(numbers.unwrap_err().contains("line 2"));
        }
    }

    #[test]
    fn a_line_that_is_too_long_is_refused_as_such() {
        let line = format!("{{\"v\":1,\"n\":1,\"more\":\"{}\"}}\n", "x".repeat(4 << 20));
        let error = read(&line).0.unwrap_err();
        assert!(
            error.contains("line 1") && error.contains("4 MiB"),
            "{error}"
        );
    }

    #[test]
    fn a_newer_format_is_refused_as_such() {
        assert!(
            read("{\"v\":2,\"other\":true}\n")
                .0
                .unwrap_err()
                .contains("upgrade")
        );
    }
}
