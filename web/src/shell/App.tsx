import { Fragment } from "preact";
import { useErrorBoundary, useLayoutEffect, useState } from "preact/hooks";
import { session, share } from "../api/client";
import { Dialog } from "../ui/Dialog";
import { IconButton, Logo } from "../ui/Icon";
import { Empty, Failure } from "../ui/states";
import { attempt, Toast } from "../ui/Toast";
import { activeKeys, type Binding, useKeys } from "./keys";
import { PAGES, type Page } from "./pages";
import { switchTheme } from "./preferences";
import { address, navigate } from "./router";
import { SignIn } from "./SignIn";
import { signOut } from "./session";

export function App() {
  const path = address.value.pathname;
  const [fault, recover] = useErrorBoundary(console.error);
  useLayoutEffect(() => recover(), [path]);
  if (!share && session.value === undefined) return null;
  if (!share && session.value === null) return <SignIn />;
  const page = PAGES.find((each) => each.path.test(path));
  return (
    <>
      <TopBar current={page} person={session.value?.person} />
      <main>
        {fault ? (
          <Failure error={fault} retry={recover} />
        ) : page ? (
          <page.View parts={page.path.exec(path)?.slice(1) ?? []} />
        ) : (
          <Empty title="There is no such page">
            Look in the <a href="/history">history</a>, or <a href="/">write a kernel</a>.
          </Empty>
        )}
      </main>
      <Toast />
    </>
  );
}

function TopBar({ current, person }: { current?: Page; person?: string }) {
  const [helping, setHelping] = useState(false);
  const menus = PAGES.flatMap(({ menu }) => (person && menu ? [menu] : []));
  useKeys("Everywhere", [
    ...menus.map((menu): Binding => [menu.key, menu.title, () => navigate(menu.href())]),
    ["T", "Switch between light and dark", switchTheme],
    ["?", "Show these keys", () => setHelping(true)],
  ]);
  return (
    <header class="top-bar">
      <a class="brand" href={person && "/"}>
        <Logo /> npubolt
      </a>
      <nav aria-label="Pages">
        {menus.map((menu) => (
          <a key={menu.title} href={menu.href()} aria-current={menu === current?.menu ? "page" : undefined}>
            {menu.title}
          </a>
        ))}
      </nav>
      <span class="spacer" />
      <IconButton icon="keyboard" label="Keys (?)" onClick={() => setHelping(true)} />
      <IconButton icon="theme" label="Light or dark" onClick={switchTheme} />
      <span class="muted">{person ?? "Shared with you, to read"}</span>
      {person && <IconButton icon="leave" label="Sign out" onClick={() => attempt(signOut)} />}
      {helping && <KeyHelp onClose={() => setHelping(false)} />}
    </header>
  );
}

function KeyHelp({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Keys" onClose={onClose}>
      <p class="muted">
        Single keys work outside text fields. <kbd>Escape</kbd> leaves a field or the editor.
      </p>
      <div class="key-help">
        {activeKeys().map(({ title, bindings }) => (
          <section key={title}>
            <h3>{title}</h3>
            <dl>
              {bindings.map(([key, help]) => (
                <Fragment key={key}>
                  <dt>
                    <kbd>{key.replace(/^[A-Z]$/, "Shift+$&")}</kbd>
                  </dt>
                  <dd>{help}</dd>
                </Fragment>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </Dialog>
  );
}
