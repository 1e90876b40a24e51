//! `environment`.

use super::Object;
use crate::model::Application;
use crate::model::Pairs;

pub fn fill(object: &mut Object, app: &Application) {
    let environment = &app.environment;
    object.object("runtime", |runtime| {
        for (key, name) in [
            ("javaVersion", "Java Version"),
            ("javaHome", "Java Home"),
            ("scalaVersion", "Scala Version"),
        ] {
            runtime.some(key, environment.jvm.get(name));
        }
    });
    let sections: [(&str, &Pairs); 5] = [
        ("sparkProperties", &environment.spark),
        ("hadoopProperties", &environment.hadoop),
        ("systemProperties", &environment.system),
        ("metricsProperties", &environment.metrics),
        ("classpathEntries", &environment.classpath),
    ];
    for (key, pairs) in sections {
        object.field(key, &pairs.0);
    }
    object.objects(
        "resourceProfiles",
        app.resource_profiles.values(),
        |object, profile| {
            object
                .field("id", profile.id)
                .object("executorResources", |requests| {
                    for (key, request) in profile.executor.iter() {
                        requests.object(key, |object| {
                            object
                                .field("resourceName", &request.name)
                                .field("amount", request.amount as i64);
                            object
                                .some("discoveryScript", request.discovery_script.as_ref())
                                .some("vendor", request.vendor.as_ref());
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
        },
    );
}
