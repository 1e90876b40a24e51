//! Writes made-up applications in the JSON of Spark 4, for sizes and conditions that real runs here cannot give.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::Write;

use serde_json::{Value, json};

pub const START: i64 = 1_800_000_000_000;
const SQL: &str = "org.apache.spark.sql.execution.ui.SparkListener";
const STREAM: &str = "org.apache.spark.sql.streaming.StreamingQueryListener$Query";
pub const STREAM_ID: &str = "7d3c9c1e-0000-4000-8000-000000000001";
const RUN_ID: &str = "7d3c9c1e-0000-4000-8000-000000000002";

#[derive(Clone, Default)]
pub struct Task {
    pub millis: i64,
    pub gc: i64,
    pub input: i64,
    pub output: i64,
    pub shuffle_read: i64,
    pub shuffle_write: i64,
    pub spill: i64,
    pub result: i64,
    pub heap: i64,
    /// SQL metrics, by accumulator id.
    pub updates: Vec<(i64, i64)>,
    /// Its `Task End Reason`, unless it succeeds. The next task then takes its index.
    pub failure: Option<Value>,
    /// The executor that must run it.
    pub on: Option<usize>,
}

impl Task {
    pub fn lasting(millis: i64) -> Self {
        Self {
            millis,
            result: 2_300,
            ..Self::default()
        }
    }

    pub fn throwing(self, error: &str) -> Self {
        Self {
            failure: Some(json!({"Reason": "ExceptionFailure", "Full Stack Trace": error})),
            ..self
        }
    }
}

/// An operator with metrics as `(name, accumulator id, type)`.
pub fn operator(name: &str, metrics: &[(&str, i64, &str)], children: Vec<Value>) -> Value {
    let metrics: Vec<_> = metrics
        .iter()
        .map(|(name, id, kind)| json!({"name": name, "accumulatorId": id, "metricType": kind}))
        .collect();
    let mut operator = json!({"nodeName": name, "simpleString": format!("{name} [id#1L]"), "metadata": {}, "metrics": metrics});
    operator["children"] = children.into();
    operator
}

pub struct Writer<W> {
    pub out: W,
    pub now: i64,
    pub properties: Value,
    /// When each core is next free, and its executor.
    cores: Vec<(i64, usize)>,
    hosts: Vec<String>,
    next: [i64; 4],
}

const JOB: usize = 0;
const STAGE: usize = 1;
const TASK: usize = 2;
const QUERY: usize = 3;

impl Writer<Vec<u8>> {
    /// An application with `executors` of four cores, each on its own host.
    pub fn with(executors: usize, settings: Value) -> Self {
        let mut writer = Self::new(Vec::new(), "app-20270115080000-0001", "made-up", settings);
        (0..executors).for_each(|executor| writer.add_executor(&format!("host-{executor}"), 4));
        writer
    }
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, id: &str, name: &str, settings: Value) -> Self {
        let mut writer = Self {
            out,
            now: START,
            properties: json!({}),
            cores: vec![],
            hosts: vec![],
            next: [0; 4],
        };
        writer.event(json!({"Event": "SparkListenerLogStart", "Spark Version": "4.2.1"}));
        writer.event(
            json!({"Event": "SparkListenerEnvironmentUpdate", "JVM Information": {}, "Spark Properties": settings}),
        );
        writer.event(json!({"Event": "SparkListenerApplicationStart", "App Name": name, "App ID": id, "Timestamp": START, "User": "etl"}));
        writer
    }

    /// Flushes, as Spark does for all but task events.
    pub fn event(&mut self, event: Value) {
        self.out
            .write_all(format!("{event}\n").as_bytes())
            .and_then(|()| self.out.flush())
            .unwrap();
    }

    fn id(&mut self, kind: usize) -> i64 {
        self.next[kind] += 1;
        self.next[kind] - 1
    }

    pub fn add_executor(&mut self, host: &str, cores: usize) {
        let (id, info) = (
            self.hosts.len(),
            json!({"Host": host, "Total Cores": cores, "Log Urls": {}}),
        );
        self.event(json!({"Event": "SparkListenerExecutorAdded", "Timestamp": self.now, "Executor ID": id.to_string(), "Executor Info": info}));
        self.cores.extend(vec![(self.now, id); cores]);
        self.hosts.push(host.into());
    }

    pub fn remove_executor(&mut self, id: usize, reason: &str) {
        self.cores.retain(|(_, executor)| *executor != id);
        self.event(json!({"Event": "SparkListenerExecutorRemoved", "Timestamp": self.now, "Executor ID": id.to_string(), "Removed Reason": reason}));
    }

    /// Runs a job whose stages follow one another. It fails with `error`, if one is given.
    pub fn job(&mut self, stages: Vec<Vec<Task>>, error: Option<&str>) {
        let (job, first) = (self.id(JOB), self.next[STAGE]);
        let describe = |tasks: &Vec<Task>| {
            let (id, count) = (
                self.id(STAGE),
                tasks
                    .iter()
                    .filter(|task| task.failure.is_none())
                    .count()
                    .max(1),
            );
            json!({"Stage ID": id, "Stage Attempt ID": 0, "Stage Name": format!("step {} at job.py:12", id - first), "Number of Tasks": count,
                "RDD Info": [], "Parent IDs": Vec::from_iter((id > first).then_some(id - 1)), "Details": "", "Accumulables": []})
        };
        let infos: Vec<Value> = stages.iter().map(describe).collect();
        self.event(
            json!({"Event": "SparkListenerJobStart", "Job ID": job, "Submission Time": self.now, "Stage Infos": infos,
            "Stage IDs": Vec::from_iter(first..self.next[STAGE]), "Properties": self.properties}),
        );
        for (mut info, tasks) in infos.into_iter().zip(stages) {
            info["Submission Time"] = self.now.into();
            self.event(
                json!({"Event": "SparkListenerStageSubmitted", "Stage Info": info, "Properties": self.properties}),
            );
            let id = info["Stage ID"].as_i64().unwrap();
            self.run_tasks(id, &tasks);
            info["Completion Time"] = self.now.into();
            if let Some(error) = error.filter(|_| id + 1 == self.next[STAGE]) {
                info["Failure Reason"] = error.into();
            }
            self.event(json!({"Event": "SparkListenerStageCompleted", "Stage Info": info}));
        }
        let result = error.map_or(
            json!({"Result": "JobSucceeded"}),
            |error| json!({"Result": "JobFailed", "Exception": {"Message": error}}),
        );
        self.event(
            json!({"Event": "SparkListenerJobEnd", "Job ID": job, "Completion Time": self.now, "Job Result": result}),
        );
    }

    /// Gives each task the core that is free first. A retry waits for the attempt before it.
    fn run_tasks(&mut self, stage: i64, tasks: &[Task]) {
        let mut free: BinaryHeap<_> = self
            .cores
            .iter()
            .map(|(time, executor)| Reverse((self.now.max(*time), *executor)))
            .collect();
        let (mut events, mut index, mut attempt, mut not_before) = (Vec::new(), 0, 0, 0);
        for task in tasks {
            let mut others = Vec::new();
            while free
                .peek()
                .is_some_and(|core| task.on.is_some_and(|on| on != core.0.1))
            {
                others.extend(free.pop());
            }
            let Reverse((free_at, executor)) = free.pop().expect("a core to run it on");
            let launched = free_at.max(not_before);
            free.extend(
                others
                    .into_iter()
                    .chain([Reverse((launched + task.millis, executor))]),
            );
            let ids = (self.id(TASK), index, attempt, executor, launched);
            events.extend([
                (launched, false, ids, task),
                (launched + task.millis, true, ids, task),
            ]);
            (index, attempt, not_before) = if task.failure.is_some() {
                (index, attempt + 1, launched + task.millis)
            } else {
                (index + 1, 0, 0)
            };
        }
        events.sort_by_key(|(time, ..)| *time);
        for (time, ends, (id, index, attempt, executor, launched), task) in events {
            let (host, failed) = (&self.hosts[executor], ends && task.failure.is_some());
            let info = format!(
                r#""Task Info":{{"Task ID":{id},"Index":{index},"Attempt":{attempt},"Partition ID":{index},"Launch Time":{launched},"Executor ID":"{executor}","Host":"{host}","Locality":"PROCESS_LOCAL","Speculative":false,"Getting Result Time":0,"Finish Time":{},"Failed":{failed},"Killed":false,"Accumulables":["#,
                if ends { time } else { 0 }
            );
            let line = match ends {
                true => task_end(stage, &info, index, task),
                false => format!(
                    "{{\"Event\":\"SparkListenerTaskStart\",\"Stage ID\":{stage},\"Stage Attempt ID\":0,{info}]}}}}\n"
                ),
            };
            self.out.write_all(line.as_bytes()).unwrap();
            self.now = time;
        }
    }

    /// Runs `jobs` inside a SQL execution.
    pub fn query(&mut self, description: &str, plan: Value, jobs: impl FnOnce(&mut Self, i64)) {
        let id = self.id(QUERY);
        let mut start = json!({"Event": format!("{SQL}SQLExecutionStart"), "executionId": id, "rootExecutionId": id, "description": description,
            "details": "", "physicalPlanDescription": format!("== Physical Plan ==\n{}", plan["simpleString"]), "time": self.now, "modifiedConfigs": {}});
        start["sparkPlanInfo"] = plan;
        self.event(start);
        self.properties["spark.sql.execution.id"] = id.to_string().into();
        jobs(self, id);
        self.properties
            .as_object_mut()
            .unwrap()
            .remove("spark.sql.execution.id");
        self.event(
            json!({"Event": format!("{SQL}SQLExecutionEnd"), "executionId": id, "time": self.now, "errorMessage": ""}),
        );
    }

    /// Metrics that the driver itself reports.
    pub fn driver_updates(&mut self, query: i64, updates: &[(i64, i64)]) {
        self.event(json!({"Event": format!("{SQL}DriverAccumUpdates"), "executionId": query, "accumUpdates": updates}));
    }

    /// Runs `work` as a batch of a streaming query, and reports its progress with the given rows and state operators.
    pub fn batch(&mut self, batch: i64, rows: i64, state: Value, work: impl FnOnce(&mut Self)) {
        let (began, iso) = (self.now, |time| {
            jiff::Timestamp::from_millisecond(time).unwrap().to_string()
        });
        if batch == 0 {
            self.event(json!({"Event": format!("{STREAM}StartedEvent"), "id": STREAM_ID, "runId": RUN_ID, "name": "clicks", "timestamp": iso(began)}));
        }
        self.properties["sql.streaming.queryId"] = STREAM_ID.into();
        self.properties["streaming.sql.batchId"] = batch.to_string().into();
        self.properties["spark.jobGroup.id"] = RUN_ID.into();
        work(self);
        let took = (self.now - began).max(1);
        let source = json!({"description": "KafkaV2[Subscribe[clicks]]", "numInputRows": rows, "inputRowsPerSecond": rows,
            "processedRowsPerSecond": rows as f64 * 1000.0 / took as f64, "metrics": {}});
        let progress = json!({"id": STREAM_ID, "runId": RUN_ID, "name": "clicks", "timestamp": iso(began), "batchId": batch, "batchDuration": took,
            "durationMs": {"addBatch": took, "triggerExecution": took}, "eventTime": {}, "stateOperators": state, "sources": [source],
            "sink": {"description": "noop", "numOutputRows": -1}});
        self.event(json!({"Event": format!("{STREAM}ProgressEvent"), "progress": progress}));
    }

    pub fn end(mut self) -> W {
        self.event(
            json!({"Event": "SparkListenerApplicationEnd", "Timestamp": self.now, "ExitCode": 0}),
        );
        self.out
    }
}

fn task_end(stage: i64, info: &str, index: i64, task: &Task) -> String {
    let Task {
        gc,
        input,
        output,
        shuffle_read,
        shuffle_write,
        spill,
        result,
        heap,
        ..
    } = *task;
    let (deserialize, run) = (
        task.millis.min(index % 3),
        task.millis - task.millis.min(index % 3),
    );
    let (cpu, deserialize_cpu, write_time) = (
        run * 871_313 + index % 9_973,
        400_000 + index * 7_919 % 900_001,
        shuffle_write * 13,
    );
    let [input_rows, output_rows, read_rows, written_rows] =
        [input, output, shuffle_read, shuffle_write].map(|bytes| bytes / 50);
    let sql = task.updates.iter().map(|(id, update)| {
        let name = ["number of output rows", "duration", "peak memory", "data size", "time in aggregation build"][*id as usize % 5];
        format!(r#"{{"ID":{id},"Name":"{name}","Update":"{update}","Value":"{}","Internal":true,"Count Failed Values":true,"Metadata":"sql"}}"#, update.wrapping_mul(index + 1))
    });
    let internal = [
        ("executorDeserializeTime", deserialize),
        ("executorDeserializeCpuTime", deserialize_cpu),
        ("executorRunTime", run),
        ("executorCpuTime", cpu),
        ("resultSize", result),
        ("jvmGCTime", gc),
        ("diskBytesSpilled", spill),
        ("shuffle.read.localBytesRead", shuffle_read),
        ("shuffle.read.recordsRead", read_rows),
        ("shuffle.write.bytesWritten", shuffle_write),
        ("shuffle.write.recordsWritten", written_rows),
        ("shuffle.write.writeTime", write_time),
        ("input.bytesRead", input),
        ("input.recordsRead", input_rows),
    ];
    let internal = internal.into_iter().zip(1_000_000_000 + stage * 40..).filter(|((_, update), _)| *update != 0).map(|((name, update), id)| {
        format!(r#"{{"ID":{id},"Name":"internal.metrics.{name}","Update":{update},"Value":{},"Internal":true,"Count Failed Values":true}}"#, update.wrapping_mul(index + 1))
    });
    let accumulators = sql.chain(internal).collect::<Vec<_>>().join(",");
    let peaks = emberlog::event::PEAK_NAMES
        .map(|name| {
            format!(
                r#""{name}":{}"#,
                if name == "JVMHeapMemory" { heap } else { 0 }
            )
        })
        .join(",");
    let reason = task
        .failure
        .as_ref()
        .map_or(r#"{"Reason":"Success"}"#.into(), Value::to_string);
    format!(
        r#"{{"Event":"SparkListenerTaskEnd","Stage ID":{stage},"Stage Attempt ID":0,"Task Type":"ShuffleMapTask","Task End Reason":{reason},{info}{accumulators}]}},"Task Executor Metrics":{{{peaks}}},"Task Metrics":{{"Executor Deserialize Time":{deserialize},"Executor Deserialize CPU Time":{deserialize_cpu},"Executor Run Time":{run},"Executor CPU Time":{cpu},"Peak Execution Memory":262144,"Peak On Heap Execution Memory":0,"Peak Off Heap Execution Memory":0,"Result Size":{result},"JVM GC Time":{gc},"Result Serialization Time":0,"Memory Bytes Spilled":{},"Disk Bytes Spilled":{spill},"Shuffle Read Metrics":{{"Remote Blocks Fetched":0,"Local Blocks Fetched":{},"Fetch Wait Time":0,"Remote Bytes Read":0,"Remote Bytes Read To Disk":0,"Local Bytes Read":{shuffle_read},"Total Records Read":{read_rows},"Remote Requests Duration":0,"Push Based Shuffle":{{"Corrupt Merged Block Chunks":0,"Merged Fetch Fallback Count":0,"Merged Remote Blocks Fetched":0,"Merged Local Blocks Fetched":0,"Merged Remote Chunks Fetched":0,"Merged Local Chunks Fetched":0,"Merged Remote Bytes Read":0,"Merged Local Bytes Read":0,"Merged Remote Requests Duration":0}}}},"Shuffle Write Metrics":{{"Shuffle Bytes Written":{shuffle_write},"Shuffle Write Time":{write_time},"Shuffle Records Written":{written_rows}}},"Input Metrics":{{"Bytes Read":{input},"Records Read":{input_rows}}},"Output Metrics":{{"Bytes Written":{output},"Records Written":{output_rows}}},"Updated Blocks":[]}}}}
"#,
        spill * 3,
        shuffle_read.min(8)
    )
}
