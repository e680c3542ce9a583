import { render } from "preact";
import { App } from "./shell/App";
import { prefixLinks } from "./shell/prefix";
import { followLinks } from "./shell/router";
import { startSession } from "./shell/session";
import "./styles/index.css";

prefixLinks();
followLinks();
startSession();
render(<App />, document.body);
