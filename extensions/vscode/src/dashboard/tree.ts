import * as vscode from "vscode";
import type { ActionID, Row, Subject, View, ViewName, ViewParams } from "../api.gen";
import type { Context } from "../context";
import { noteRedraw, noteRowFetch, treesReleased } from "../keyboard";
import { messageOf } from "../text";
import { Watch } from "../watch";
import type { Actions, MenuTarget } from "./actions";
import { descriptionOf, iconOf } from "./rows";

/** Stands for a row for as long as that row exists. */
class Node implements MenuTarget {
  children: Node[] = [];
  /** The row as it was last drawn, in JSON. */
  drawn = "";
  click: { command: string; registration: vscode.Disposable } | undefined;

  constructor(
    readonly key: string,
    public row: Row,
    readonly parent?: Node,
  ) {}

  /** The actions in the row's menus. */
  get actions(): ActionID[] {
    const { actions = [], end } = this.row;
    return end ? [...actions, end] : actions;
  }

  /**
   * Returns the row's subject, but only if the row offers the action. The check is needed because VS Code also passes the
   * highlighted row to unrelated buttons in the view's title.
   */
  subjectFor(action: ActionID): Subject | undefined {
    return this.actions.includes(action) ? this.row.subject : undefined;
  }

  dispose(): void {
    this.click?.registration.dispose();
    for (const child of this.children) child.dispose();
  }
}

/** Draws one of the daemon's views. It watches only while it is in sight, and redraws only the rows that have changed. */
export class Tree implements vscode.TreeDataProvider<Node> {
  private readonly changed = new vscode.EventEmitter<Node[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly drew = new vscode.EventEmitter<void>();
  readonly onDidDraw = this.drew.event;
  readonly view: vscode.TreeView<Node>;

  private readonly root = new Node("", { id: "", label: "" });
  private readonly watch: Watch;
  private latest: View | undefined;
  /** The session to scroll to, once it has a row. */
  private wanted: Subject | undefined;

  constructor(
    private readonly context: Context,
    private readonly actions: Actions,
    private readonly name: ViewName,
    private readonly params: () => Omit<ViewParams, "view"> = () => ({}),
  ) {
    this.view = vscode.window.createTreeView(`thole.${name}`, { treeDataProvider: this, showCollapseAll: name === "sessions" });
    this.watch = new Watch(context.daemon, (token) => this.follow(token));
    context.own(
      this.view,
      this.watch,
      this.root,
      this.changed,
      this.drew,
      this.view.onDidChangeVisibility(() => this.refresh()),
      context.daemon.onDidChangeConnection(({ connected }) => connected || this.draw({ rows: [] })),
    );
  }

  /** Has the daemon send the view afresh. */
  refresh(): void {
    this.watch.restart();
  }

  /** Scrolls to a session's row and selects it, unless the selected row belongs to that session. */
  reveal(session: Subject | undefined): void {
    this.wanted = session;
    const node = session && this.view.visible && findSession(this.root, session);
    if (!node) return;
    this.wanted = undefined;
    if (!sameSession(this.view.selection[0]?.row.subject, session)) this.context.background(this.view.reveal(node, { expand: true }));
  }

  getParent({ parent }: Node): Node | undefined {
    return parent === this.root ? undefined : parent;
  }

  async getChildren(node = this.root): Promise<Node[]> {
    noteRowFetch();
    // An empty answer before the first rows have come would flash the view's welcome text.
    if (!this.root.drawn) await new Promise((resolve) => this.context.own(this.onDidDraw(resolve)));
    return node.children;
  }

  getTreeItem(node: Node): vscode.TreeItem {
    noteRowFetch();
    const { label, tooltip = label, icon, tone, open, collapsed } = node.row;
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const item = new vscode.TreeItem(label, node.children.length === 0 ? None : collapsed ? Collapsed : Expanded);
    const description = descriptionOf(node.row);
    // The menus in package.json look for these words.
    const contextValue = node.actions.map((action) => `thole:${action}`).join(" ");
    Object.assign(item, { id: node.key, description, tooltip, contextValue, accessibilityInformation: { label: `${label}, ${description}` } });
    if (icon) item.iconPath = iconOf(icon, tone);
    else if (label) item.resourceUri = vscode.Uri.from({ scheme: "thole-name", path: `/${label}` }); // Gives it the icon of a file of that name.
    if (open) item.command = { command: this.clickCommand(node), title: label };
    return item;
  }

  /** Each row has its own command. VS Code forgets a command's arguments during a redraw, and a click then would fail. */
  private clickCommand(node: Node): string {
    if (!node.click) {
      const command = `_thole.row.${crypto.randomUUID()}`;
      const run = (): unknown => node.row.open && this.actions.run({ action: node.row.open, subject: node.row.subject });
      node.click = { command, registration: vscode.commands.registerCommand(command, run) };
    }
    return node.click.command;
  }

  private async follow(token: vscode.CancellationToken): Promise<void> {
    if (!this.view.visible) return;
    try {
      await this.context.daemon.stream("thole/view/watch", { view: this.name, ...this.params() }, (view) => void this.draw(view), token);
    } catch (error) {
      if (!token.isCancellationRequested) await this.draw({ rows: [{ id: "failure", label: messageOf(error), icon: "failed", tone: "failed" }] });
    }
  }

  private async draw(view: View): Promise<void> {
    this.latest = view;
    await treesReleased();
    if (view !== this.latest) return;
    this.view.description = view.title ?? "";
    // A message would hide the buttons that package.json puts in the empty Sessions view.
    if (this.name !== "sessions") this.view.message = view.message ?? "";
    const redraw = update(this.root, { ...this.root.row, children: view.rows });
    if (redraw.length > 0) {
      noteRedraw();
      this.changed.fire(redraw[0] === this.root ? undefined : redraw);
    }
    this.drew.fire();
    this.reveal(this.wanted);
  }
}

export function sameSession(a: Subject | undefined, b: Subject): boolean {
  return a?.session_id === b.session_id && a?.host === b.host;
}

function findSession(node: Node, session: Subject): Node | undefined {
  return sameSession(node.row.subject, session) ? node : node.children.map((child) => findSession(child, session)).find(Boolean);
}

/** Brings a node up to date, and returns the topmost nodes that look different now. */
function update(node: Node, row: Row): Node[] {
  const before = new Map(node.children.map((child) => [child.key, child]));
  const redraw: Node[] = [];
  node.children = (row.children ?? []).map((childRow) => {
    // VS Code unfolds a row only when it first sees the row. So change a row's key when the row gains its first child.
    const key = `${childRow.children?.length ? "+" : "-"}${childRow.id}`;
    const child = before.get(key) ?? new Node(key, childRow, node);
    before.delete(key);
    redraw.push(...update(child, childRow));
    return child;
  });
  for (const gone of before.values()) gone.dispose();
  const drawn = JSON.stringify({ ...row, children: node.children.map(({ key }) => key) });
  const same = drawn === node.drawn;
  Object.assign(node, { row, drawn });
  return same ? redraw : [node];
}
