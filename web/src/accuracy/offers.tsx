// The ways into the Accuracy tab from a job's results.

import { useState } from "preact/hooks";
import type { Job } from "../api/types";
import { isDebuggable } from "../debugger/api";
import type { Inquiry } from "../job/actions";
import { link } from "../shell/router";
import { attempt } from "../ui/Toast";
import { accuracyLink, inquire, mayInquire } from "./api";
import { passLink } from "./Bisection";
import { VerdictBadge } from "./figures";

export function Ask({ job, inquiry, look, children }: { job: Job; inquiry: Inquiry; look?: string; children: string }) {
  const [sending, setSending] = useState(false);
  const send = async () => {
    setSending(true);
    await attempt(() => inquire(job, inquiry));
    setSending(false);
  };
  return (
    <button type="button" class={look} disabled={sending} title="Starts a linked job" onClick={send}>
      {children}
    </button>
  );
}

/** A launch's answers, or the buttons that ask for them. */
export function LaunchInquiries({ job, launch }: { job: Job; launch: number }) {
  const { accuracy, bisected, culprit } = job.launches[launch] ?? {};
  const ask = (inquiry: Inquiry, title: string) =>
    mayInquire(job) && (
      <Ask job={job} inquiry={{ ...inquiry, only_launch: launch }} look="link">
        {title}
      </Ask>
    );
  return (
    <>
      {accuracy ? (
        <a href={accuracyLink(job.id, launch)}>
          <VerdictBadge verdict={accuracy} />
        </a>
      ) : (
        ask({ accuracy: true }, "Accuracy")
      )}
      {culprit != null ? (
        <a class="badge error" href={passLink(job, launch, culprit)}>
          departs at pass {culprit}
        </a>
      ) : bisected ? (
        <a href={accuracyLink(job.id, launch)}>Bisection</a>
      ) : (
        ask({ bisect: true }, "Bisect")
      )}
    </>
  );
}

export function InquiryOffer({ job }: { job: Job }) {
  const { accuracy, bisect } = job.settings;
  const mayBeWrong = job.findings.some(({ kind }) => kind === "mismatch" || kind === "exception");
  if (job.status !== "failed" || !mayBeWrong || accuracy || bisect || !mayInquire(job)) return null;
  return (
    <section class="banner wraps" aria-label="Find the cause">
      <p>Is it rounding, a compiler pass or the kernel?</p>
      <div class="inline">
        <Ask job={job} inquiry={{ accuracy: true }}>
          Check accuracy
        </Ask>
        <Ask job={job} inquiry={{ bisect: true }}>
          Bisect the passes
        </Ask>
        {isDebuggable(job) && (
          <a class="button" href={link(`/jobs/${job.id}/debugger`)}>
            Debug the kernel
          </a>
        )}
      </div>
    </section>
  );
}
