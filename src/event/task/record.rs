//! The fields of one task line, as either reader finds them.

use std::ops::Range;

use super::fields::{FIRST_METRIC, FIRST_PEAK, NUMBERS, Number, SPANS, Span, Target};
use super::walk::Value;
use super::{TaskEnd, TaskInfo};
use crate::event::{BadLine, EndReason, Metrics, Peaks, Quantity, Raw, StageKey, Updates};

const ABSENT: i64 = i64::MIN;

/// What Spark's own reader assumes of fields that older versions do not write.
const DEFAULTS: [i64; NUMBERS] = {
    let mut numbers = [0; NUMBERS];
    numbers[Number::Stage as usize] = ABSENT;
    numbers[Number::Id as usize] = ABSENT;
    numbers[Number::Index as usize] = ABSENT;
    numbers[Number::Launched as usize] = ABSENT;
    numbers[Number::AccumulatorId as usize] = ABSENT;
    numbers[Number::AccumulatorUpdate as usize] = ABSENT;
    numbers[Number::Attempt as usize] = 1;
    numbers[Number::Partition as usize] = -1;
    numbers
};

pub struct Record {
    /// Long enough for any `u8`, so that indexing needs no check.
    pub numbers: [i64; 256],
    pub spans: [Range<usize>; SPANS],
    /// Keys that the field table does not know.
    pub unknown: u64,
    updates: Updates,
}

impl Default for Record {
    fn default() -> Self {
        Self {
            numbers: [0; 256],
            spans: Default::default(),
            unknown: 0,
            updates: Updates::default(),
        }
    }
}

impl Record {
    pub fn clear(&mut self) {
        self.numbers[..NUMBERS].copy_from_slice(&DEFAULTS);
        self.spans = Default::default();
        self.unknown = 0;
        self.updates.clear();
    }

    /// Stores the update of the accumulator that has just been read, if it is a SQL metric.
    #[inline]
    pub fn close_accumulator(&mut self) {
        let id = std::mem::replace(&mut self.numbers[Number::AccumulatorId as usize], ABSENT);
        let update = std::mem::replace(
            &mut self.numbers[Number::AccumulatorUpdate as usize],
            ABSENT,
        );
        if update != ABSENT && id != ABSENT {
            self.updates.push(id, update);
        }
    }

    pub fn add(&mut self, value: &Value, line: &[u8]) -> Result<(), BadLine> {
        if value.opens_accumulator {
            self.close_accumulator();
        }
        self.unknown += u64::from(value.target == Target::Unknown);
        self.set(value.target, line, value.range.clone())
    }

    /// Stores the JSON value at `range`, however it is spelled.
    pub fn set(&mut self, target: Target, line: &[u8], range: Range<usize>) -> Result<(), BadLine> {
        let text = || std::str::from_utf8(&line[range.clone()]).unwrap_or_default();
        match target {
            Target::Span(span) => self.spans[usize::from(span)] = range,
            Target::Number(field) => {
                self.numbers[usize::from(field)] = match text() {
                    "null" => return Ok(()),
                    "true" => 1,
                    "false" => 0,
                    number => whole_number(number)?,
                }
            }
            Target::Update => {
                if let Some(quoted) = text().strip_prefix('"')
                    && let Some(number) = quoted.strip_suffix('"')
                    && let Ok(update) = number.parse()
                {
                    self.numbers[Number::AccumulatorUpdate as usize] = update;
                }
            }
            Target::Unused | Target::Constant | Target::Landmark | Target::Unknown => {}
        }
        Ok(())
    }

    fn span<'a>(&self, span: Span, line: &'a [u8]) -> &'a [u8] {
        &line[self.spans[span as usize].clone()]
    }

    fn text(&self, span: Span, line: &[u8]) -> Result<Raw, BadLine> {
        let json = self.span(span, line);
        if let [b'"', plain @ .., b'"'] = json
            && !plain.contains(&b'\\')
            && let Ok(text) = std::str::from_utf8(plain)
        {
            return Ok(text.into());
        }
        match json {
            [] | b"null" => Ok(Raw::default()),
            _ => Ok(serde_json::from_slice(json)?),
        }
    }

    pub fn info(&self, line: &[u8]) -> Result<TaskInfo, BadLine> {
        let long = |field: Number| self.numbers[field as usize];
        let int = |field| i32::try_from(long(field)).map_err(|_| BadLine::Absurd(Quantity::Id));
        let required = [Number::Stage, Number::Id, Number::Index, Number::Launched];
        if required.into_iter().any(|field| long(field) == ABSENT) {
            return Err(BadLine::TaskWithoutIds);
        }
        Ok(TaskInfo {
            stage: StageKey::new(int(Number::Stage)?, int(Number::StageAttempt)?),
            id: long(Number::Id),
            index: int(Number::Index)?,
            attempt: int(Number::Attempt)?,
            partition: int(Number::Partition)?,
            launched: long(Number::Launched),
            getting_result: long(Number::GettingResult),
            finished: long(Number::Finished),
            executor: self.text(Span::Executor, line)?,
            host: self.text(Span::Host, line)?,
            locality: self.text(Span::Locality, line)?,
            speculative: long(Number::Speculative) != 0,
            failed: long(Number::Failed) != 0,
            killed: long(Number::Killed) != 0,
        })
    }

    pub fn end(&self, line: &[u8]) -> Result<Box<TaskEnd>, BadLine> {
        let reason = match self.span(Span::Reason, line) {
            [] => return Err(BadLine::TaskWithoutReason),
            json => EndReason::parse(json)?,
        };
        Ok(Box::new(TaskEnd {
            info: self.info(line)?,
            reason,
            metrics: Metrics(std::array::from_fn(|metric| {
                self.numbers[FIRST_METRIC + metric]
            })),
            peaks: Peaks(std::array::from_fn(|peak| self.numbers[FIRST_PEAK + peak])),
            updates: self.updates.clone(),
        }))
    }
}

/// Tools that rewrite JSON may spell a whole number as `1e+17` or `3.0`.
fn whole_number(json: &str) -> Result<i64, BadLine> {
    if let Ok(exact) = json.parse() {
        return Ok(exact);
    }
    match json.parse::<f64>() {
        Ok(float) if float.abs() < i64::MAX as f64 => Ok(float as i64),
        Ok(_) => Err(BadLine::Absurd(Quantity::Metric)),
        Err(_) => Err(BadLine::NotNumber),
    }
}
