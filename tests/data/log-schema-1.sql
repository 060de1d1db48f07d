-- A dump of a log that the first release wrote.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE allows (
        agent TEXT NOT NULL,
        session TEXT NOT NULL,
        call_digest TEXT NOT NULL,
        rule TEXT NOT NULL,
        record_id TEXT NOT NULL,
        PRIMARY KEY (agent, session, call_digest, rule)
    ) WITHOUT ROWID;
INSERT INTO "allows" VALUES('claude','s','d79c85936d5f0504c3a75b4535106af7c5d7cfcf06383b0d810b415e439a518f','force-push','asked');
CREATE TABLE records (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        type TEXT NOT NULL,
        time REAL NOT NULL,
        agent TEXT,
        session TEXT,
        cwd TEXT,
        tool TEXT,
        tool_call_id TEXT,
        command TEXT,
        matches TEXT,
        outcome TEXT,
        decided_by TEXT,
        reason TEXT,
        without_mode TEXT,
        result TEXT,
        details TEXT NOT NULL
    );
INSERT INTO "records" VALUES(1,'start','session',1.79819876801759314537e+09,'claude','s','/work',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{"cause": "startup", "afresh": true, "reader_loaded": true, "reader_problem": null}');
INSERT INTO "records" VALUES(2,'quiet','call',1.79819876801957321166e+09,'claude','s','/work','Bash',NULL,'ls','[]','allowed','none','',NULL,NULL,'{"kind": "shell"}');
INSERT INTO "records" VALUES(3,'asked','call',1.7981987680203456878e+09,'claude','s','/work','Bash',NULL,'git push -f','[{"rule": "force-push", "level": "ask", "source": "git push -f", "summary": "It rewrites history."}]','allowed','person','',NULL,NULL,'{"kind": "shell"}');
CREATE TABLE sessions (
        agent TEXT NOT NULL,
        session TEXT NOT NULL,
        first_seq INTEGER NOT NULL,
        calls INTEGER NOT NULL DEFAULT 0,
        asked INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (agent, session)
    ) WITHOUT ROWID;
INSERT INTO "sessions" VALUES('claude','s',1,2,1);
CREATE INDEX records_by_session ON records (agent, session, seq);
CREATE INDEX records_by_tool_call ON records (tool_call_id);
CREATE INDEX records_waiting ON records (outcome) WHERE outcome = 'waiting';
CREATE TRIGGER count_calls AFTER INSERT ON records WHEN NEW.type = 'call' BEGIN
        INSERT INTO sessions VALUES (NEW.agent, NEW.session, 0, 1, NEW.outcome = 'waiting')
        ON CONFLICT (agent, session)
        DO UPDATE SET calls = calls + 1, asked = asked + excluded.asked;
    END;
CREATE TRIGGER start_afresh AFTER INSERT ON records
    WHEN NEW.type = 'session' AND json_extract(NEW.details, '$.afresh') BEGIN
        DELETE FROM allows WHERE agent = NEW.agent AND session = NEW.session;
        INSERT OR REPLACE INTO sessions VALUES (NEW.agent, NEW.session, NEW.seq, 0, 0);
    END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('records',4);
COMMIT;
