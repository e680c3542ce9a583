import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Logo } from "../ui/Icon";
import { useTitle } from "../ui/load";
import { signIn, signInProblem } from "./session";

export function SignIn() {
  const [token, setToken] = useState("");
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);
  useTitle("Sign in");
  const submit = (event: Event) => {
    event.preventDefault();
    signIn(token);
  };
  return (
    <form class="sign-in" onSubmit={submit}>
      <h1>
        <Logo /> npubolt
      </h1>
      <p>Compile Triton and MLIR kernels for Ascend NPUs, read their IR pass by pass, and run them on a simulator.</p>
      <label>
        Token
        <input
          ref={field}
          type="password"
          required
          value={token}
          onInput={(event) => setToken(event.currentTarget.value)}
        />
      </label>
      {signInProblem.value && (
        <p class="problem" role="alert">
          {signInProblem.value}
        </p>
      )}
      <button type="submit" class="primary">
        Sign in
      </button>
      <p class="muted">
        Ask the server's admin for a token. If that is you, <code>npubolt-server token</code> prints yours.
      </p>
    </form>
  );
}
