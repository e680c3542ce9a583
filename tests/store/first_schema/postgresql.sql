SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.blobs (
    sha256 text NOT NULL,
    size bigint NOT NULL,
    stored_at double precision NOT NULL
);
CREATE TABLE public.compilation_files (
    compilation_id bigint NOT NULL,
    role text NOT NULL,
    name text NOT NULL,
    sha256 text NOT NULL
);
CREATE TABLE public.compilations (
    id bigint NOT NULL,
    kernel text NOT NULL,
    summary json NOT NULL,
    passes json NOT NULL,
    dumps json NOT NULL
);
CREATE SEQUENCE public.compilations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.compilations_id_seq OWNED BY public.compilations.id;
CREATE TABLE public.compile_cache (
    key text NOT NULL,
    compilation_id bigint NOT NULL
);
CREATE TABLE public.events (
    job_id text NOT NULL,
    number integer NOT NULL,
    name text NOT NULL,
    json text NOT NULL
);
CREATE TABLE public.job_compilations (
    job_id text NOT NULL,
    "position" integer NOT NULL,
    compilation_id bigint NOT NULL
);
CREATE TABLE public.job_files (
    job_id text NOT NULL,
    submitted boolean NOT NULL,
    name text NOT NULL,
    sha256 text NOT NULL
);
CREATE TABLE public.jobs (
    number bigint NOT NULL,
    id text NOT NULL,
    status text NOT NULL,
    name text NOT NULL,
    person text NOT NULL,
    pinned boolean NOT NULL,
    project text NOT NULL,
    target text NOT NULL,
    settings json NOT NULL,
    created_at double precision NOT NULL,
    started_at double precision,
    finished_at double precision,
    attempt integer NOT NULL,
    lost_attempts integer NOT NULL,
    lease_expires_at double precision,
    last_event integer NOT NULL
);
CREATE SEQUENCE public.jobs_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.jobs_number_seq OWNED BY public.jobs.number;
CREATE TABLE public.labels (
    job_id text NOT NULL,
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.sessions (
    sha256 text NOT NULL,
    credential text NOT NULL,
    expires_at double precision NOT NULL
);
CREATE TABLE public.workers (
    name text NOT NULL,
    toolchain json NOT NULL,
    problem text,
    announced_at double precision NOT NULL
);
ALTER TABLE ONLY public.compilations ALTER COLUMN id SET DEFAULT nextval('public.compilations_id_seq'::regclass);
ALTER TABLE ONLY public.jobs ALTER COLUMN number SET DEFAULT nextval('public.jobs_number_seq'::regclass);
COPY public.alembic_version (version_num) FROM stdin;
0001
\.
COPY public.blobs (sha256, size, stored_at) FROM stdin;
1e6ed65d77d6364eeaed5a745ba5c4985ae2b700dd85d7cf7f027bdf294a33fc	6	1798732877.480468
421369f09e1427a49e210993f6f94e9f172b802a347ebe6cc71c1bf7d8e24fcb	127	1798732877.483478
b876b3b366131bd8e018f1225657deae7a196381b725ded72366f7a89f586d0f	9	1798732877.483556
e0ee8bb50685e05fa0f47ed04203ae953fdfd055f5bd2892ea186504254f8c3a	6	1798732877.609531
cc42155088fca5730758db72b2a5bca33112a941dfaa2d43098ec422ce4ea213	9	1798732877.722633
\.
COPY public.compilation_files (compilation_id, role, name, sha256) FROM stdin;
1	artifact	final.mlir	b876b3b366131bd8e018f1225657deae7a196381b725ded72366f7a89f586d0f
1	frame	0	421369f09e1427a49e210993f6f94e9f172b802a347ebe6cc71c1bf7d8e24fcb
1	bundle		1e6ed65d77d6364eeaed5a745ba5c4985ae2b700dd85d7cf7f027bdf294a33fc
\.
COPY public.compilations (id, kernel, summary, passes, dumps) FROM stdin;
1	add	{"kernel": "add", "cached": false, "succeeded": true, "options": {}, "seconds": 1.0, "memory": {}}	[{"index": 0, "name": "input", "stage": "triton", "changed": true, "failed": false, "attempt": 0, "added": 1, "removed": 0}, {"index": 1, "name": "inline", "stage": "triton", "changed": true, "failed": false, "attempt": 0, "added": 1, "removed": 1}, {"index": 2, "name": "cse", "stage": "triton", "changed": false, "failed": false, "attempt": 0, "added": 0, "removed": 0}]	[[0, 0, 0, 10, 64, "8235af227c3db6b598cfdf98c98be4c0"], [1, 0, 64, 73, 127, "e959850b6ced039be7f3a0df77bf4b67"]]
\.
COPY public.compile_cache (key, compilation_id) FROM stdin;
key	1
\.
COPY public.events (job_id, number, name, json) FROM stdin;
61f85a1c67b8c2cd	1	status	{"status":"queued"}
61f85a1c67b8c2cd	2	status	{"status":"running"}
61f85a1c67b8c2cd	3	compilation	{"kernel":"add","cached":false,"succeeded":true,"options":{},"seconds":1.0,"memory":{}}
61f85a1c67b8c2cd	4	stdout	{"text":"printed\\n"}
61f85a1c67b8c2cd	5	finding	{"kind":"race","severity":"error","origin":"kernel","message":"A race.","file":null,"line":null,"stack":[],"count":1,"launch":null,"program":null,"step":null,"test":null}
61f85a1c67b8c2cd	6	status	{"status":"failed"}
1a7e83358015d2d4	1	status	{"status":"queued"}
1a7e83358015d2d4	2	status	{"status":"running"}
54a729dba0f2d7a9	1	status	{"status":"queued"}
\.
COPY public.job_compilations (job_id, "position", compilation_id) FROM stdin;
61f85a1c67b8c2cd	0	1
\.
COPY public.job_files (job_id, submitted, name, sha256) FROM stdin;
61f85a1c67b8c2cd	t	add.py	cc42155088fca5730758db72b2a5bca33112a941dfaa2d43098ec422ce4ea213
61f85a1c67b8c2cd	f	out.npy	e0ee8bb50685e05fa0f47ed04203ae953fdfd055f5bd2892ea186504254f8c3a
1a7e83358015d2d4	t	add.py	cc42155088fca5730758db72b2a5bca33112a941dfaa2d43098ec422ce4ea213
54a729dba0f2d7a9	t	add.py	cc42155088fca5730758db72b2a5bca33112a941dfaa2d43098ec422ce4ea213
\.
COPY public.jobs (number, id, status, name, person, pinned, project, target, settings, created_at, started_at, finished_at, attempt, lost_attempts, lease_expires_at, last_event) FROM stdin;
1	61f85a1c67b8c2cd	failed	finished	admin	t	内核	Ascend910B4	{"entry": "add.py", "target": "Ascend910B4", "executor": "simulator", "options": {}, "passes": null, "select": null, "env": {}, "compile_only": false, "no_cache": false, "ignore": [], "launch": null, "project": "\\u5185\\u6838", "name": "finished", "labels": {"commit": "1a2b"}}	1798732877.358539	1798732877.434947	1798732877.65151	1	0	\N	6
2	1a7e83358015d2d4	running	running	admin	f	default	Ascend910B4	{"entry": "add.py", "target": "Ascend910B4", "executor": "simulator", "options": {}, "passes": null, "select": null, "env": {}, "compile_only": false, "no_cache": false, "ignore": [], "launch": null, "project": "default", "name": "running", "labels": {}}	1798732877.678487	1798732877.693123	\N	1	0	1798732897.693136	2
3	54a729dba0f2d7a9	queued	queued	admin	f	default	Ascend910B1	{"entry": "add.py", "target": "Ascend910B1", "executor": "simulator", "options": {}, "passes": null, "select": null, "env": {}, "compile_only": false, "no_cache": false, "ignore": [], "launch": null, "project": "default", "name": "queued", "labels": {}}	1798732877.723853	\N	\N	0	0	\N	1
\.
COPY public.labels (job_id, name, value) FROM stdin;
61f85a1c67b8c2cd	commit	1a2b
\.
COPY public.sessions (sha256, credential, expires_at) FROM stdin;
a873e5692e736198d6c688f5550406577504e14020ca378e49b636cb227f34f7	old	1801324877.328753
\.
COPY public.workers (name, toolchain, problem, announced_at) FROM stdin;
host	{"versions": {}, "targets": [], "options": []}	\N	1798732877.295213
\.
SELECT pg_catalog.setval('public.compilations_id_seq', 1, true);
SELECT pg_catalog.setval('public.jobs_number_seq', 3, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.blobs
    ADD CONSTRAINT pk_blobs PRIMARY KEY (sha256);
ALTER TABLE ONLY public.compilation_files
    ADD CONSTRAINT pk_compilation_files PRIMARY KEY (compilation_id, role, name);
ALTER TABLE ONLY public.compilations
    ADD CONSTRAINT pk_compilations PRIMARY KEY (id);
ALTER TABLE ONLY public.compile_cache
    ADD CONSTRAINT pk_compile_cache PRIMARY KEY (key);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT pk_events PRIMARY KEY (job_id, number);
ALTER TABLE ONLY public.job_compilations
    ADD CONSTRAINT pk_job_compilations PRIMARY KEY (job_id, "position");
ALTER TABLE ONLY public.job_files
    ADD CONSTRAINT pk_job_files PRIMARY KEY (job_id, submitted, name);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT pk_jobs PRIMARY KEY (number);
ALTER TABLE ONLY public.labels
    ADD CONSTRAINT pk_labels PRIMARY KEY (job_id, name);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT pk_sessions PRIMARY KEY (sha256);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT pk_workers PRIMARY KEY (name);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT uq_jobs_id UNIQUE (id);
CREATE INDEX ix_compilation_files_sha256 ON public.compilation_files USING btree (sha256);
CREATE INDEX ix_compilations_kernel ON public.compilations USING btree (kernel);
CREATE INDEX ix_compile_cache_compilation_id ON public.compile_cache USING btree (compilation_id);
CREATE INDEX ix_job_compilations_compilation_id ON public.job_compilations USING btree (compilation_id);
CREATE INDEX ix_job_files_sha256 ON public.job_files USING btree (sha256);
CREATE INDEX ix_jobs_project_number ON public.jobs USING btree (project, number);
CREATE INDEX ix_jobs_status_number ON public.jobs USING btree (status, number);
CREATE INDEX ix_labels_name_value ON public.labels USING btree (name, value);
ALTER TABLE ONLY public.compilation_files
    ADD CONSTRAINT fk_compilation_files_compilation_id FOREIGN KEY (compilation_id) REFERENCES public.compilations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.compilation_files
    ADD CONSTRAINT fk_compilation_files_sha256 FOREIGN KEY (sha256) REFERENCES public.blobs(sha256);
ALTER TABLE ONLY public.compile_cache
    ADD CONSTRAINT fk_compile_cache_compilation_id FOREIGN KEY (compilation_id) REFERENCES public.compilations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.events
    ADD CONSTRAINT fk_events_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.job_compilations
    ADD CONSTRAINT fk_job_compilations_compilation_id FOREIGN KEY (compilation_id) REFERENCES public.compilations(id);
ALTER TABLE ONLY public.job_compilations
    ADD CONSTRAINT fk_job_compilations_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.job_files
    ADD CONSTRAINT fk_job_files_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.job_files
    ADD CONSTRAINT fk_job_files_sha256 FOREIGN KEY (sha256) REFERENCES public.blobs(sha256);
ALTER TABLE ONLY public.labels
    ADD CONSTRAINT fk_labels_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
