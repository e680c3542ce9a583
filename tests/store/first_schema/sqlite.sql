BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE blobs (
	sha256 TEXT NOT NULL, 
	size BIGINT NOT NULL, 
	stored_at DOUBLE NOT NULL, 
	CONSTRAINT pk_blobs PRIMARY KEY (sha256)
);
INSERT INTO "blobs" VALUES('cc42155088fca5730758db72b2a5bca33112a941dfaa2d43098ec422ce4ea213',9,1798732876.80299);
INSERT INTO "blobs" VALUES('1e6ed65d77d6364eeaed5a745ba5c4985ae2b700dd85d7cf7f027bdf294a33fc',6,1.79873287668699765205e+09);
INSERT INTO "blobs" VALUES('421369f09e1427a49e210993f6f94e9f172b802a347ebe6cc71c1bf7d8e24fcb',127,1.79873287668699765205e+09);
INSERT INTO "blobs" VALUES('b876b3b366131bd8e018f1225657deae7a196381b725ded72366f7a89f586d0f',9,1.79873287668699765205e+09);
INSERT INTO "blobs" VALUES('e0ee8bb50685e05fa0f47ed04203ae953fdfd055f5bd2892ea186504254f8c3a',6,1.79873287673901915547e+09);
CREATE TABLE compilation_files (
	compilation_id INTEGER NOT NULL, 
	role TEXT NOT NULL, 
	name TEXT NOT NULL, 
	sha256 TEXT NOT NULL, 
	CONSTRAINT pk_compilation_files PRIMARY KEY (compilation_id, role, name), 
	CONSTRAINT fk_compilation_files_compilation_id FOREIGN KEY(compilation_id) REFERENCES compilations (id) ON DELETE CASCADE, 
	CONSTRAINT fk_compilation_files_sha256 FOREIGN KEY(sha256) REFERENCES blobs (sha256)
);
INSERT INTO "compilation_files" VALUES(1,'artifact','final.mlir','b876b3b366131bd8e018f1225657deae7a196381b725ded72366f7a89f586d0f');
INSERT INTO "compilation_files" VALUES(1,'frame','0','421369f09e1427a49e210993f6f94e9f172b802a347ebe6cc71c1bf7d8e24fcb');
INSERT INTO "compilation_files" VALUES(1,'bundle','','1e6ed65d77d6364eeaed5a745ba5c4985ae2b700dd85d7cf7f027bdf294a33fc');
CREATE TABLE compilations (
	id INTEGER NOT NULL, 
	kernel TEXT NOT NULL, 
	summary JSON NOT NULL, 
	passes JSON NOT NULL, 
	dumps JSON NOT NULL, 
	CONSTRAINT pk_compilations PRIMARY KEY (id)
);
INSERT INTO "compilations" VALUES(1,'add','{"kernel": "add", "cached": false, "succeeded": true, "options": {}, "seconds": 1.0, "memory": {}}','[{"index": 0, "name": "input", "stage": "triton", "changed": true, "failed": false, "attempt": 0, "added": 1, "removed": 0}, {"index": 1, "name": "inline", "stage": "triton", "changed": true, "failed": false, "attempt": 0, "added": 1, "removed": 1}, {"index": 2, "name": "cse", "stage": "triton", "changed": false, "failed": false, "attempt": 0, "added": 0, "removed": 0}]','[[0, 0, 0, 10, 64, "8235af227c3db6b598cfdf98c98be4c0"], [1, 0, 64, 73, 127, "e959850b6ced039be7f3a0df77bf4b67"]]');
CREATE TABLE compile_cache (
	"key" TEXT NOT NULL, 
	compilation_id INTEGER NOT NULL, 
	CONSTRAINT pk_compile_cache PRIMARY KEY ("key"), 
	CONSTRAINT fk_compile_cache_compilation_id FOREIGN KEY(compilation_id) REFERENCES compilations (id) ON DELETE CASCADE
);
INSERT INTO "compile_cache" VALUES('key',1);
CREATE TABLE events (
	job_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	json TEXT NOT NULL, 
	CONSTRAINT pk_events PRIMARY KEY (job_id, number), 
	CONSTRAINT fk_events_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "events" VALUES('9ee6a5437675a3a9',1,'status','{"status":"queued"}');
INSERT INTO "events" VALUES('9ee6a5437675a3a9',2,'status','{"status":"running"}');
INSERT INTO "events" VALUES('9ee6a5437675a3a9',3,'compilation','{"kernel":"add","cached":false,"succeeded":true,"options":{},"seconds":1.0,"memory":{}}');
INSERT INTO "events" VALUES('9ee6a5437675a3a9',4,'stdout','{"text":"printed\n"}');
INSERT INTO "events" VALUES('9ee6a5437675a3a9',5,'finding','{"kind":"race","severity":"error","origin":"kernel","message":"A race.","file":null,"line":null,"stack":[],"count":1,"launch":null,"program":null,"step":null,"test":null}');
INSERT INTO "events" VALUES('9ee6a5437675a3a9',6,'status','{"status":"failed"}');
INSERT INTO "events" VALUES('007c0f50ed44a004',1,'status','{"status":"queued"}');
INSERT INTO "events" VALUES('007c0f50ed44a004',2,'status','{"status":"running"}');
INSERT INTO "events" VALUES('ac744c57efc5d53b',1,'status','{"status":"queued"}');
CREATE TABLE job_compilations (
	job_id TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	compilation_id INTEGER NOT NULL, 
	CONSTRAINT pk_job_compilations PRIMARY KEY (job_id, position), 
	CONSTRAINT fk_job_compilations_compilation_id FOREIGN KEY(compilation_id) REFERENCES compilations (id), 
	CONSTRAINT fk_job_compilations_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "job_compilations" VALUES('9ee6a5437675a3a9',0,1);
CREATE TABLE job_files (
	job_id TEXT NOT NULL, 
	submitted BOOLEAN NOT NULL, 
	name TEXT NOT NULL, 
	sha256 TEXT NOT NULL, 
	CONSTRAINT pk_job_files PRIMARY KEY (job_id, submitted, name), 
	CONSTRAINT fk_job_files_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_job_files_sha256 FOREIGN KEY(sha256) REFERENCES blobs (sha256)
);
INSERT INTO "job_files" VALUES('9ee6a5437675a3a9',1,'add.py','cc42155088fca5730758db72b2a5bca33112a941dfaa2d43098ec422ce4ea213');
INSERT INTO "job_files" VALUES('9ee6a5437675a3a9',0,'out.npy','e0ee8bb50685e05fa0f47ed04203ae953fdfd055f5bd2892ea186504254f8c3a');
INSERT INTO "job_files" VALUES('007c0f50ed44a004',1,'add.py','cc42155088fca5730758db72b2a5bca33112a941dfaa2d43098ec422ce4ea213');
INSERT INTO "job_files" VALUES('ac744c57efc5d53b',1,'add.py','cc42155088fca5730758db72b2a5bca33112a941dfaa2d43098ec422ce4ea213');
CREATE TABLE jobs (
	number INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	status TEXT NOT NULL, 
	name TEXT NOT NULL, 
	person TEXT NOT NULL, 
	pinned BOOLEAN NOT NULL, 
	project TEXT NOT NULL, 
	target TEXT NOT NULL, 
	settings JSON NOT NULL, 
	created_at DOUBLE NOT NULL, 
	started_at DOUBLE, 
	finished_at DOUBLE, 
	attempt INTEGER NOT NULL, 
	lost_attempts INTEGER NOT NULL, 
	lease_expires_at DOUBLE, 
	last_event INTEGER NOT NULL, 
	CONSTRAINT pk_jobs PRIMARY KEY (number), 
	CONSTRAINT uq_jobs_id UNIQUE (id)
);
INSERT INTO "jobs" VALUES(1,'9ee6a5437675a3a9','failed','finished','admin',1,'内核','Ascend910B4','{"entry": "add.py", "target": "Ascend910B4", "executor": "simulator", "options": {}, "passes": null, "select": null, "env": {}, "compile_only": false, "no_cache": false, "ignore": [], "launch": null, "project": "\u5185\u6838", "name": "finished", "labels": {"commit": "1a2b"}}',1798732876.60802,1.79873287664801168438e+09,1.79873287676400399207e+09,1,0,NULL,6);
INSERT INTO "jobs" VALUES(2,'007c0f50ed44a004','running','running','admin',0,'default','Ascend910B4','{"entry": "add.py", "target": "Ascend910B4", "executor": "simulator", "options": {}, "passes": null, "select": null, "env": {}, "compile_only": false, "no_cache": false, "ignore": [], "launch": null, "project": "default", "name": "running", "labels": {}}',1.79873287678798294067e+09,1.79873287679200625412e+09,NULL,1,0,1.79873289679200625426e+09,2);
INSERT INTO "jobs" VALUES(3,'ac744c57efc5d53b','queued','queued','admin',0,'default','Ascend910B1','{"entry": "add.py", "target": "Ascend910B1", "executor": "simulator", "options": {}, "passes": null, "select": null, "env": {}, "compile_only": false, "no_cache": false, "ignore": [], "launch": null, "project": "default", "name": "queued", "labels": {}}',1798732876.80299,NULL,NULL,0,0,NULL,1);
CREATE TABLE labels (
	job_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_labels PRIMARY KEY (job_id, name), 
	CONSTRAINT fk_labels_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "labels" VALUES('9ee6a5437675a3a9','commit','1a2b');
CREATE TABLE sessions (
	sha256 TEXT NOT NULL, 
	credential TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	CONSTRAINT pk_sessions PRIMARY KEY (sha256)
);
INSERT INTO "sessions" VALUES('71663c46cde51d601ba791208a7a7a16ecafdb4c8f8125097795e370a61c2622','old',1.80132487657700037951e+09);
CREATE TABLE workers (
	name TEXT NOT NULL, 
	toolchain JSON NOT NULL, 
	problem TEXT, 
	announced_at DOUBLE NOT NULL, 
	CONSTRAINT pk_workers PRIMARY KEY (name)
);
INSERT INTO "workers" VALUES('host','{"versions": {}, "targets": [], "options": []}',NULL,1.79873287652099585537e+09);
CREATE INDEX ix_compilations_kernel ON compilations (kernel);
CREATE INDEX ix_jobs_project_number ON jobs (project, number);
CREATE INDEX ix_jobs_status_number ON jobs (status, number);
CREATE INDEX ix_compilation_files_sha256 ON compilation_files (sha256);
CREATE INDEX ix_compile_cache_compilation_id ON compile_cache (compilation_id);
CREATE INDEX ix_job_compilations_compilation_id ON job_compilations (compilation_id);
CREATE INDEX ix_job_files_sha256 ON job_files (sha256);
CREATE INDEX ix_labels_name_value ON labels (name, value);
COMMIT;
