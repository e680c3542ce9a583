import { render } from "preact";
import { App } from "./shell/App";
import { followLinks } from "./shell/router";
import { startSession } from "./shell/session";
import "./styles/index.css";

followLinks();
startSession();
render(<App />, document.body);
