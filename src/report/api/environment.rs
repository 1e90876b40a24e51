//! `environment`.

use std::io::Write;

use anyhow::Result;

use crate::model::{Application, ResourceProfile};
use crate::report::json::{Object, write_object};

pub fn write(app: &Application, out: &mut dyn Write) -> Result<()> {
    Ok(write_object(out, |object| fill(object, app))?)
}

fn fill(object: &mut Object, app: &Application) {
    let environment = &app.environment;
    object.object("runtime", |runtime| {
        runtime
            .optional("javaVersion", environment.jvm.get("Java Version"))
            .optional("javaHome", environment.jvm.get("Java Home"))
            .optional("scalaVersion", environment.jvm.get("Scala Version"));
    });
    let profiles = app.resource_profiles.values();
    object
        .field("sparkProperties", &environment.spark.0)
        .field("hadoopProperties", &environment.hadoop.0)
        .field("systemProperties", &environment.system.0)
        .field("metricsProperties", &environment.metrics.0)
        .field("classpathEntries", &environment.classpath.0)
        .objects("resourceProfiles", profiles, fill_profile);
}

fn fill_profile(object: &mut Object, profile: &ResourceProfile) {
    object.field("id", profile.id);
    object.object("executorResources", |requests| {
        for (key, request) in profile.executor.iter() {
            requests.object(key, |object| {
                object
                    .field("resourceName", &request.name)
                    .field("amount", request.amount as i64)
                    .optional("discoveryScript", request.discovery_script.as_ref())
                    .optional("vendor", request.vendor.as_ref());
            });
        }
    });
    object.object("taskResources", |requests| {
        for (key, request) in profile.task.iter() {
            requests.object(key, |object| {
                object
                    .field("resourceName", &request.name)
                    .field("amount", request.amount);
            });
        }
    });
}
