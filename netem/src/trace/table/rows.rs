//! The rows of data under a header, one at a time.

use std::io::{Read, Take};

use csv::{Reader, StringRecord};

use super::cells::is_number;
use super::header::{Header, Layout, reader};
use crate::trace::error::TraceError;
use crate::trace::limits::{MAX_LINE_BYTES, line_too_long};
use crate::trace::lines::is_comment;

/// With quotes a row can span any number of lines, so its reading has a limit of its own. This
/// leaves room for what the reader buffers.
const MAX_BYTES_PER_READ: u64 = 2 * MAX_LINE_BYTES as u64;

pub(super) struct Rows<'a> {
    header: &'a Header,
    layout: &'a Layout,
    body: &'a str,
    reader: Reader<Take<&'a [u8]>>,
    row: StringRecord,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, header: &'a Header, layout: &'a Layout) -> Self {
        let body = &text[header.end..];
        Self {
            header,
            layout,
            body,
            reader: reader(body.as_bytes().take(0), header.delimiter),
            row: StringRecord::new(),
        }
    }

    /// The next row, untrimmed, with the line on which it starts.
    pub fn next_row(&mut self) -> Result<Option<(usize, &StringRecord)>, TraceError> {
        while let Some(line) = self.read()? {
            let mut cells = self.row.iter().map(str::trim);
            // Joined files repeat their header.
            let is_header = cells.clone().eq(&self.header.names);
            let first = cells.find(|cell| !cell.is_empty());
            if !is_header && first.is_some_and(|first| !is_comment(first)) {
                return Ok(Some((line, &self.row)));
            }
        }
        Ok(None)
    }

    fn read(&mut self) -> Result<Option<usize>, TraceError> {
        // The reader skips empty lines, but gives the position at which it began.
        let position = self.reader.position();
        let rest = &self.body.as_bytes()[position.byte() as usize..];
        let empty_lines = rest.iter().take_while(|&&byte| byte == b'\n').count();
        let line = self.header.line + position.line() as usize + empty_lines;

        let limit = MAX_BYTES_PER_READ + empty_lines as u64;
        self.reader.get_mut().set_limit(limit);
        let has_row = self.reader.read_record(&mut self.row);
        if !has_row.map_err(|error| TraceError::at(line, error.to_string()))? {
            return Ok(None);
        }
        if self.row.iter().any(|cell| self.swallows_data(cell)) {
            let cause = "a `\"` opens a cell that takes in the rows below; \
                close it on this line, or remove it";
            return Err(TraceError::at(line, cause));
        }
        if self.reader.get_ref().limit() == 0 {
            return Err(line_too_long(line));
        }
        Ok(Some(line))
    }

    /// A quoted note may span lines, but one that takes in a row of numbers was left open.
    fn swallows_data(&self, cell: &str) -> bool {
        let delimiter = char::from(self.header.delimiter);
        cell.lines().skip(1).any(|line| {
            let cell_at = |column| line.split(delimiter).nth(column);
            self.layout.columns().filter_map(cell_at).any(is_number)
        })
    }
}
